"""Whether a space can be trusted, and why. Every figure is from rows that were held out."""

from collections.abc import Sequence

from labelspace.formats.columns import listed
from labelspace.labels.records import Grade
from labelspace.space.manifest import (
    DatasetRecord,
    DatasetScores,
    Findings,
    Measured,
    Review,
    Taxonomy,
    Verdict,
)
from labelspace.translation.records import TranslationScore

_Finding = tuple[Grade, str]

_GRADES: tuple[Grade, ...] = ("good", "weak", "do-not-use")
SETTLES = 50  # answers, from which the doubts that the data left are taken to be settled
_FEW_ROWS = 30
_MOSTLY_WRONG = 0.3  # the expected accuracy below which a translation is weak
_HALF_WRONG = 0.5  # the same for a measured one
_NO_SKILL = 0.02  # the share of the label frequencies' log loss that a space must take off
_LITTLE_SKILL = 0.08
_BEHIND = 0.05  # of macro-F1, behind the plain classifier
_BY_SOURCE = 0.1  # of the variance; less than this is no separation, however little labels explain


def judge(
    datasets: Sequence[DatasetRecord],
    findings: Findings,
    taxonomies: Sequence[Taxonomy] = (),
    translations: Sequence[TranslationScore] = (),
    reviews: Sequence[Review] = (),
    *,
    regions: bool = False,
) -> Verdict:
    """The worst finding gives the grade, and the reasons run from the worst to the best."""
    measured = {(each.to, m.attribute): m for each in reviews for m in each.measured}
    settled = {to for (to, _), each in measured.items() if each.rows >= SETTLES}
    found = [(each.grade, each.text) for each in findings.doubts if each.settled_by not in settled]
    found += [_measured(to, each) for (to, _), each in measured.items()]
    for forth, back in zip(translations[::2], translations[1::2], strict=True):
        found += _translated(forth, back)
    found += _gaps(taxonomies) if regions else []
    ranged = {(t.name, e.attribute) for t in taxonomies for e in t.layers if e.labels[0].range}
    for dataset in datasets:
        for scores in dataset.scores:
            stated = len(taxonomies) > 1 and (dataset.taxonomy, scores.attribute) in ranged
            found.append(_scored(dataset.name, scores, stated))
        if not dataset.scores and dataset.taxonomy in (each.name for each in taxonomies):
            found.append(("weak", f"{dataset.name}: no row could be held out. Add rows."))
    for each in findings.separation if len(datasets) > 1 else ():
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
    grades, reasons = [grade for grade, _ in found], [reason for _, reason in found]
    return Verdict(grade=grades[0], reasons=reasons, grades=grades)


def _gaps(taxonomies: Sequence[Taxonomy]) -> list[_Finding]:
    """Where regions are labelled, what a dataset did not mark looks like background."""
    found: list[_Finding] = []
    for each in (own for taxonomy in taxonomies for own in taxonomy.translations):
        if lone := [name for name, label in each.labels.items() if label.missing > 0.5]:
            source, target = each.score.source, each.score.target
            found.append(("weak", f"In a merge into {source}: {gap_warning(target, lone)}"))
    return found


def gap_warning(dataset: str, classes: Sequence[str]) -> str:
    return (
        f"{dataset} does not annotate {listed(classes, 12)}. Any in its documents are unmarked, "
        "and a model would learn them as background."
    )


def _measured(to: str, found: Measured) -> _Finding:
    figures = (
        f"{to}, {found.attribute}: a review found {found.accuracy:.0%} of {found.rows} random rows "
        f"right ({found.low:.0%} to {found.high:.0%})"
    )
    if found.error is not None:
        figures = (
            f"{to}: a review found a mean error of {found.error:.3g} on {found.rows} random rows, "
            f"and {found.accuracy:.0%} of them inside their 90% intervals"
        )
        if found.high < (found.expected or 0):
            return "weak", f"{figures}. Review more rows, or fit again with some of them rated."
        return "good", f"{figures}."
    if found.expected is not None and found.high < found.expected:
        grade: Grade = "do-not-use" if found.high < _MOSTLY_WRONG else "weak"
        advice = "Read the crosswalk, and write rules or review more rows."
        return grade, f"{figures}, where the fit expected {found.expected:.0%}. {advice}"
    if found.high < _HALF_WRONG:
        return "weak", f"{figures}. Merge into a coarser taxonomy, or write rules."
    return "good", f"{figures}."


def _translated(forth: TranslationScore, back: TranslationScore) -> list[_Finding]:
    where = f"{forth.source} and {forth.target}, {forth.attribute}"
    figures = (
        f"{where}: expect {forth.expected_accuracy:.0%} of rows right from {forth.source} to "
        f"{forth.target}, and {back.expected_accuracy:.0%} the other way"
    )
    if min(forth.expected_accuracy, back.expected_accuracy) < _MOSTLY_WRONG:
        first: _Finding = "weak", f"{figures}. Merge into the coarser one, or write rules."
    else:
        first = "good", f"{figures}."
    return [first, *((doubt.grade, f"{where}: {doubt.text}") for doubt in forth.doubts)]


def _scored(dataset: str, scores: DatasetScores, ranged: bool) -> _Finding:
    """Labels that state their ranges can be translated whatever the samples say."""
    ours, where = scores.space, f"{dataset}, {scores.attribute}"
    skill = 1 - ours.log_loss / max(ours.base_log_loss, 1e-9)
    figures = (
        f"macro-F1 {ours.macro_f1:.2f} on {ours.rows:,} held-out rows, beside "
        f"{scores.plain_macro_f1:.2f} for logistic regression; log loss {ours.log_loss:.2f}, "
        f"beside {ours.base_log_loss:.2f} for the label frequencies"
    )
    # Chance alone can gain a nat or two over all the rows.
    chance = 2.5 / (ours.rows * max(ours.base_log_loss, 1e-9))
    if ranged and skill < _LITTLE_SKILL:
        said = "the samples add little to the ranges that the labels state"
        return "weak", f"{where}: {said}: {figures}. Add columns that bear on them."
    if ours.rows < _FEW_ROWS:
        return "weak", f"{where}: too few held-out rows to judge: {figures}. Add rows."
    if skill < _NO_SKILL + chance:
        advice = "Check that the labels belong to these samples, or add rows."
        return "do-not-use", f"{where}: the samples do not predict the labels: {figures}. {advice}"
    if skill < _LITTLE_SKILL:
        return "weak", f"{where}: the samples say little about the labels: {figures}."
    if ours.macro_f1 < scores.plain_macro_f1 - _BEHIND - 0.5 / ours.rows**0.5:
        advice = "Allow more `axes`, or try another seed."
        return "weak", f"{where}: a plain classifier does better: {figures}. {advice}"
    return "good", f"{where}: {figures}."
