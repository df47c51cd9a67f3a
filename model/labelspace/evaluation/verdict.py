"""Whether a space can be trusted, and why. It is judged on dev rows alone."""

from collections.abc import Sequence

from labelspace.space.manifest import DatasetRecord, DatasetScores, Grade, Separation, Verdict

_GRADES: tuple[Grade, ...] = ("good", "weak", "do-not-use")
_FEW_ROWS = 30
_NO_SKILL = 0.02  # the share of the label frequencies' log loss that a space must take off
_LITTLE_SKILL = 0.08
_BEHIND = 0.05  # of macro-F1, behind the plain classifier
_BY_SOURCE = 0.1  # of the variance; less than this is no separation, however little labels explain


def judge(datasets: Sequence[DatasetRecord], separations: Sequence[Separation]) -> Verdict:
    found: list[tuple[Grade, str]] = []
    for dataset in datasets:
        found += [_scored(dataset.name, scores) for scores in dataset.scores]
        if not dataset.scores:
            found.append(("weak", f"{dataset.name}: no row could be held out. Add rows."))
    for each in separations if len(datasets) > 1 else ():
        figures = (
            f"labels explain {each.by_label:.0%} of the variance, and the source dataset "
            f"{each.by_source:.0%}"
        )
        if each.by_source > max(_BY_SOURCE, each.by_label):
            advice = "Declare some labels the `same`, and check each crosswalk."
            found.append(("weak", f"{each.attribute}: the datasets lie apart: {figures}. {advice}"))
        else:
            found.append(("good", f"{each.attribute}: the datasets overlap: {figures}."))
    found.sort(key=lambda item: -_GRADES.index(item[0]))
    return Verdict(grade=found[0][0], reasons=[reason for _, reason in found])


def _scored(dataset: str, scores: DatasetScores) -> tuple[Grade, str]:
    ours, where = scores.space, f"{dataset}, {scores.attribute}"
    skill = 1 - ours.log_loss / max(ours.base_log_loss, 1e-9)
    figures = (
        f"macro-F1 {ours.macro_f1:.2f} on {ours.rows:,} held-out rows, beside "
        f"{scores.plain_macro_f1:.2f} for logistic regression; log loss {ours.log_loss:.2f}, "
        f"beside {ours.base_log_loss:.2f} for the label frequencies"
    )
    # Calibrating on the same few rows gains a nat or two over all of them, by chance alone.
    chance = 2.5 / (ours.rows * max(ours.base_log_loss, 1e-9))
    if skill < _NO_SKILL + chance and ours.rows >= 10:
        advice = "Check that the labels belong to these samples, or add rows."
        return "do-not-use", f"{where}: the samples do not predict the labels: {figures}. {advice}"
    if ours.rows < _FEW_ROWS:
        return "weak", f"{where}: too few held-out rows to judge: {figures}. Add rows."
    if skill < _LITTLE_SKILL:
        return "weak", f"{where}: the samples say little about the labels: {figures}."
    if ours.macro_f1 < scores.plain_macro_f1 - _BEHIND - 0.5 / ours.rows**0.5:
        advice = "Allow more `axes`, or try another seed."
        return "weak", f"{where}: a plain classifier does better: {figures}. {advice}"
    return "good", f"{where}: {figures}."
