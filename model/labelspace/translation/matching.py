"""Which labels of two taxonomies correspond, as record linkage would ask it.

Each pair has log odds from three views: its means, its rows and its names. How alike a true match
is, and how many labels have one, is learnt from the pair of datasets itself.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from labelspace.arrays import Floats, Mask, normalised, softmax
from labelspace.translation.likeness import Likeness, mutual_best
from labelspace.translation.table import MATTERS

_GRADES = np.linspace(0, 1, 21)  # a pair's true likeness, as a share of the level
_CANDIDATES = 30  # of each label: the rest are not weighed
_LEAST_LEVEL = 3.5  # standard errors of a chance cosine
# Before the datasets speak, matches are the commoner the higher their grade, and other pairs thin
# out quickly. Each belief is worth so many pairs.
_MATCHES = 5 * normalised(_GRADES**2)
_OTHERS = 5 * normalised(np.exp(-10 * _GRADES))
_STYLE = 0.3  # how far one match may stray from its grade, between unlike datasets
_SUPPORT = 0.3  # the share of a label's rows, sent both ways, that speaks neither for nor against
_ONE_POPULATION = 0.03  # the gap between two datasets, from which their rows no longer look it
# Log odds: for each unit of the names' cosine, for equal names, and against another's namesake.
_BY_COSINE, _NAMESAKE, _TAKEN = 20.0, 6.0, 2.0
_NOISY = 0.07  # the standard error of two means' cosine, from which their names count in full
_FURTHER = 0.7  # counterparts that a label is expected to have besides its first
# The share of a label's lookalikes that stand unmarked, as a beta distribution: if the other
# dataset has a counterpart, and if not.
_UNMARKED = (1.5, 4.0), (8.0, 1.5)
_BY_WORDS = 4.0  # log odds, for each e-fold of a pair's share of the sightings
_FEW_WORDS, _MISTAKEN = 5.0, 0.25  # what that share's prior is worth; what a tagger's errors reach
_ROUNDS = 6


@dataclass(frozen=True)
class Evidence:
    """The matrices are (first's labels, second's labels)."""

    likeness: Likeness
    forth: Floats  # the first's rows that the second's classifier gives each of its labels
    back: Floats  # the second's rows, the other way
    skills: tuple[float, float]  # the share of its labels' entropy that each classifier removes
    names: Floats  # a cosine, less that of a typical pair
    namesakes: Mask
    certain: Mask  # declared, or seen on rows that have both labels
    possible: Mask
    placed: tuple[Mask, Mask]  # each side's labels that are known to have a counterpart
    sighted: tuple[Floats, Floats] | None = None  # of spans, each way: see `Hints.sighted`


@dataclass(frozen=True)
class Match:
    confidence: Floats  # that each pair corresponds
    missing: Floats  # that each of the first's labels has no counterpart
    unmatched: Floats  # the same for the second's
    level: float  # how alike a full match is: 1 in one domain, and less between styles


@dataclass(frozen=True)
class _Flows:
    """What the rows say of each pair, from the side of its narrower label."""

    sent: Floats  # the share of that label's rows that go to the other
    part: Floats  # its share of all the rows that go there
    returned: Floats  # how much of that share of the other's rows it draws in return

    @classmethod
    def of(cls, forth: Floats, back: Floats) -> "_Flows":
        def one_way(sent: Floats, drawn: Floats) -> Floats:
            part = normalised(sent.T + 1e-12).T
            returned = np.minimum(1, (drawn + 0.5) / (part * drawn.sum(axis=0) + 0.5))
            return np.stack([normalised(sent + 1e-12), part, returned])

        ours, theirs = one_way(forth, back), one_way(back.T, forth.T).transpose(0, 2, 1)
        return cls(*np.where(ours[0] * ours[2] > theirs[0] * theirs[2], ours, theirs))


def match_labels(seen: Evidence) -> Match:
    likeness, level, flows = seen.likeness, _level(seen.likeness), _Flows.of(seen.forth, seen.back)
    alike = level**4  # how far the two datasets are one domain
    certain, known = seen.certain & seen.possible, seen.namesakes | seen.certain
    others = _by_rows(seen, flows, alike) + _by_names(seen, known, alike)
    by_words, sighted = _by_words(*seen.sighted) if seen.sighted else (np.zeros_like(others), 0.0)
    others += by_words
    near = (_candidates(likeness.across + seen.names) | known) & seen.possible
    densities = _densities(likeness.across[near], likeness.variance[near], likeness.chance, level)
    # Centring sets a dataset's own labels a little against each other, and for the same reason
    # two that have no counterpart look a little alike.
    within = (likeness.within + 2 * alike / np.sqrt(near.size)).clip(0, 1)
    grades = np.bincount(np.rint(within * (len(_GRADES) - 1)).astype(int), minlength=len(_GRADES))
    unrelated = normalised(grades + _OTHERS) @ densities
    matches, odds = normalised(_MATCHES), np.where(seen.possible, -20.0, -300.0)
    for _ in range(_ROUNDS):
        odds[near] = others[near] + np.log((matches @ densities + 1e-12) / (unrelated + 1e-9))
        odds[certain] = 30
        forth, back = _choices(odds, seen.placed[0]), _choices(odds.T, seen.placed[1])
        further = scipy.special.expit(odds + np.log(_FURTHER / max(odds.shape)))
        confidence = np.maximum(np.maximum(forth, back.T), further)
        graded = normalised((matches[:, None] * densities).T + 1e-300)
        matches = normalised(confidence[near] @ graded + _MATCHES)
    ours = np.maximum(forth.sum(axis=1), confidence.max(axis=1))
    theirs = np.maximum(back.sum(axis=1), confidence.max(axis=0))
    edges = alike * _edges(seen, flows) * np.maximum.outer(ours, theirs)
    edges = np.maximum(edges * np.exp(np.minimum(by_words, 0)), sighted * seen.possible)
    confidence = np.where(certain, 1, np.maximum(confidence, edges))
    missing = 1 - np.maximum(ours, confidence.max(axis=1))
    unmatched = 1 - np.maximum(theirs, confidence.max(axis=0))
    return Match(_settled(confidence), _settled(missing), _settled(unmatched), level)


def _level(likeness: Likeness) -> float:
    """From the pairs that are each other's best, most of all the higher ones. Datasets that share
    nothing have such pairs too, so it is never within reach of chance."""
    mutual = mutual_best(likeness.across)
    best = likeness.across[mutual].clip(1e-3, 1)
    level = np.average(best, weights=best**3 / (likeness.variance[mutual] + 0.01))
    chance = _LEAST_LEVEL * np.sqrt(likeness.chance + np.median(likeness.variance))
    return float(min(1, max(level, chance)))


def _densities(cosines: Floats, variance: Floats, chance: float, level: float) -> Floats:
    """(grades, pairs): of each pair's cosine, were it of each grade."""
    expected = level * _GRADES[:, None]
    style = (_STYLE * _GRADES[:, None]) ** 2 * level * (1.05 - level)
    variance = variance + style + chance * (1.005 - level**2)
    squares = (cosines.clip(0, level) - expected) ** 2
    return np.asarray(np.exp(-squares / variance / 2) / variance**0.5)


def _by_rows(seen: Evidence, flows: _Flows, alike: float) -> Floats:
    """A label with no counterpart sends its rows somewhere too, but gets none back. Between
    styles a classifier leans, and this says little."""
    support = 2 * alike * np.log((flows.sent * flows.returned + 0.01) / _SUPPORT)
    # A small part of a lump cannot be much like it. Nor can a label that samples say little of.
    one = np.exp(-max(seen.likeness.gap, 0) / _ONE_POPULATION)
    small = -one * flows.sent**2 * np.log((3 * flows.part).clip(0.06, 1))
    return np.asarray(support + small + (1 - max(seen.skills)) ** 2)


def _edges(seen: Evidence, flows: _Flows) -> Floats:
    """Labels that meet only at their edges are not alike, and one midway between two is like
    neither. Rows that go both ways show it, if they are more than a classifier's mistakes."""
    both, mistaken = np.minimum(seen.forth, seen.back), 0.05 + 0.25 * (1 - min(seen.skills))
    enough = scipy.special.expit([40 * (flows.sent - mistaken), 12 * (flows.returned - 0.5)])
    return np.asarray(enough.prod(axis=0) * both / (both + 2) * seen.possible)


def _by_names(seen: Evidence, known: Mask, alike: float) -> Floats:
    """Like labels have like names, so names add little to means that are well known. In one
    domain, a label that has a namesake is taken."""
    say = seen.likeness.variance / (seen.likeness.variance + _NOISY**2)
    odds = _BY_COSINE * say * seen.names.clip(-0.3, 0.5)
    odds -= np.log(np.exp(odds).mean(where=~known | known.all()))
    taken = known.any(axis=0) * 1.0 + known.any(axis=1, keepdims=True)
    return np.where(known, _NAMESAKE, odds - alike * _TAKEN * taken)


def _by_words(forth: Floats, back: Floats) -> tuple[Floats, Floats]:
    """A tagger's finds in the other's texts are mostly marked there if its label has a
    counterpart, and marked as that. Log odds, and the chance that so many finds are no mistakes.
    Without sightings, both are zero."""

    def has_counterpart(counts: Floats) -> Floats:
        unmarked, marked = counts[:, -1], counts[:, :-1].sum(axis=1)
        betaln = scipy.special.betaln
        some, none = (betaln(a + unmarked, b + marked) - betaln(a, b) for a, b in _UNMARKED)
        return np.asarray(np.minimum(some - none, 0))

    both = forth[:, :-1] + back[:, :-1].T
    fewer = np.minimum.outer(both.sum(axis=1), both.sum(axis=0))
    share = (both + _FEW_WORDS * MATTERS) / (fewer + _FEW_WORDS)
    exist = np.add.outer(has_counterpart(forth), has_counterpart(back))
    odds = (_BY_WORDS * np.log(share / MATTERS)).clip(-4, 3) + 2 * exist
    return odds, scipy.special.expit(40 * (share - _MISTAKEN)) * np.exp(exist) * both / (both + 2)


def _candidates(scores: Floats) -> Mask:
    ours, theirs = np.sort(scores, axis=1)[:, -_CANDIDATES:], np.sort(scores, axis=0)[-_CANDIDATES:]
    return np.asarray((scores >= ours[:, :1]) | (scores >= theirs[:1]))


def _choices(odds: Floats, placed: Mask) -> Floats:
    """The probability that each column is each row's main counterpart. It has one with a chance
    that all rows share, and that is integrated out."""
    ratio = np.exp(np.minimum(odds, 30)).mean(axis=1)
    chances = np.linspace(0, 1, 81)[1::2, None]
    likelihood = 1 - chances + chances * ratio
    has = softmax(np.log(likelihood).sum(axis=1)) @ (chances * ratio / likelihood)
    return np.asarray(np.where(placed, 1, has)[:, None] * softmax(odds))


def _settled(probability: Floats) -> Floats:
    """With its odds squared. The views are weighed with caution, since they are not independent,
    and are then right far more often than they say. This brings the two together on the leagues.
    """
    probability = probability.clip(0, 1)
    return np.asarray(probability**2 / (probability**2 + (1 - probability) ** 2))
