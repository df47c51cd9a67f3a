"""A measured figure beside the one that it should reach."""

from dataclasses import dataclass


@dataclass
class Target:
    name: str
    value: float
    at_least: float = 0
    below: float | None = None

    @property
    def met(self):
        return self.at_least <= self.value and (self.below is None or self.value < self.below)

    def __str__(self):
        goal = f"at least {self.at_least}" if self.below is None else f"below {self.below}"
        return f"{'met   ' if self.met else 'MISSED'} {self.name}: {self.value:.2f} ({goal})"
