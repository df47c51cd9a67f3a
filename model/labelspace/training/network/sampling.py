"""The sampling layer: one Gaussian per label. Equation numbers are the paper's."""

import math

import torch
from torch import Tensor, nn

_MIN_LOG_SD = math.log(0.02)  # the variance floor: a label must not collapse to a point


def log_density(style: Tensor, means: Tensor, log_sds: Tensor) -> Tensor:
    """Eq. 2, as a product over one-dimensional style vectors (the numerator of Eq. 7).

    style (batch, axes), means and log_sds (labels, axes) -> (batch, labels)
    """
    distance = (style[:, None, :] - means) * torch.exp(-log_sds)
    return -(0.5 * distance.square() + log_sds + 0.5 * math.log(2 * math.pi)).sum(dim=2)


def log_posterior(log_densities: Tensor, log_prior: Tensor | float = 0.0) -> Tensor:
    """Eq. 1; with the default, uniform prior, Eq. 4 and Eq. 7."""
    return torch.log_softmax(log_densities + log_prior, dim=-1)


def draw(means: Tensor, log_sds: Tensor, noise: Tensor) -> Tensor:
    """Reparameterised draws from each label's Gaussian, given standard normal `noise`."""
    return means + log_sds.exp() * noise


def resample(own_draw: Tensor, draws: Tensor, posterior: Tensor) -> Tensor:
    """Eq. 5: the true label's draw, plus every label's draw weighted by p(label | style).

    own_draw (batch, axes), draws (batch, labels, axes), posterior (batch, labels)
    """
    return own_draw + (draws * posterior[:, :, None]).sum(dim=1)


def classification_loss(draws: Tensor, means: Tensor, log_sds: Tensor) -> Tensor:
    """Eq. 6, which is Eq. 3 on one axis: a draw from each label must be taken for that label.

    draws, means and log_sds (labels, axes)
    """
    return -log_posterior(log_density(draws, means, log_sds)).diagonal().mean()


class SamplingLayers(nn.Module):
    """Every taxonomy's Gaussians for one attribute.

    `slots[t][label]` is a label's row of `means`; labels declared the same share a row.
    """

    def __init__(
        self, means: Tensor, slots: list[Tensor], *, sd: float, sd_per_label: bool
    ) -> None:
        super().__init__()
        self.slots = slots
        self.means = nn.Parameter(means.clone())
        self.log_sds = nn.ParameterList(
            torch.full((len(rows) if sd_per_label else 1, means.shape[1]), math.log(sd))
            for rows in slots
        )

    def gaussians(self, taxonomy: int) -> tuple[Tensor, Tensor]:
        """Means and log standard deviations, both (labels, axes)."""
        means = self.means[self.slots[taxonomy].to(self.means.device)]
        return means, self.log_sds[taxonomy].clamp(min=_MIN_LOG_SD).expand_as(means)
