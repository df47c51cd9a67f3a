"""Which labels of two taxonomies correspond, as record linkage would ask it.

Each pair has log odds from three views: its means, its rows and its names. How alike a true match
is, and how many labels have one, is learnt from the pair of datasets itself.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from labelspace.arrays import Floats, Mask, normalised, softmax
from labelspace.translation.likeness import Likeness

_GRADES = np.linspace(0, 1, 21)  # a pair's true likeness, as a share of the level
_CANDIDATES = 30  # of each label: the rest are not weighed
_LEAST_LEVEL = 3.5  # standard errors of a chance cosine
# Before the datasets speak, matches are the commoner the higher their grade, and other pairs thin
# out quickly. Each belief is worth so many pairs.
_MATCHES = 15 * normalised(_GRADES**2.5)
_OTHERS = 5 * normalised(np.exp(-10 * _GRADES))
_STYLE = 0.3  # how far one match may stray from its grade, between unlike datasets
_SUPPORT = 0.3  # the share of a label's rows, sent both ways, that speaks neither for nor against
# Log odds: for each unit of the names' cosine, for equal names, and against another label's namesake.
_BY_COSINE, _NAMESAKE, _TAKEN = 15.0, 6.0, 2.0
_NOISY = 0.07  # the standard error of two means' cosine, from which their names count in full
_FURTHER = 0.7  # counterparts that a label is expected to have besides its first
_RETURNED, _EDGE = 0.5, (0.05, 0.25)
_CENTRING = 2.0
_ROUNDS = 6


@dataclass(frozen=True)
class Evidence:
    """The matrices are (first's labels, second's labels)."""

    likeness: Likeness
    forth: Floats  # the first's rows that the second's classifier gives each of its labels
    back: Floats  # the second's rows, the other way
    skill: float  # the share of the labels' entropy that the worse classifier removes
    names: Floats  # a cosine, less that of a typical pair
    namesakes: Mask
    certain: Mask  # declared, or seen on rows that have both labels
    possible: Mask
    placed: tuple[Mask, Mask]  # each side's labels that are known to have a counterpart


@dataclass(frozen=True)
class Match:
    confidence: Floats  # that each pair corresponds
    missing: Floats  # that each of the first's labels has no counterpart
    unmatched: Floats  # the same for the second's
    level: float  # how alike a full match is: 1 in one domain, and less between styles


def match_labels(seen: Evidence) -> Match:
    likeness, level = seen.likeness, _level(seen.likeness)
    # Between styles a classifier leans, and a namesake may be one label's part among several.
    alike = level**4
    known = seen.namesakes | seen.certain
    taken = known.any(axis=0) * 1.0 + known.any(axis=1, keepdims=True)
    others = np.where(known, _NAMESAKE, _by_names(seen) - alike * _TAKEN * taken)
    sent, returned = _support(seen.forth, seen.back)
    others += 2 * alike * np.log((sent * returned + 0.01) / _SUPPORT)
    near = _candidates(likeness.across + seen.names) & seen.possible | known & seen.possible
    densities = _densities(likeness.across[near], likeness.variance[near], likeness.chance, level)
    # Centring sets a dataset's own labels a little against each other, and for the same reason
    # two that have no counterpart look a little alike.
    within = likeness.within + _CENTRING / np.sqrt(near.size)
    grades = np.rint(within.clip(0, 1) * (len(_GRADES) - 1)).astype(int)
    unrelated = normalised(np.bincount(grades, minlength=len(_GRADES)) + _OTHERS) @ densities
    matches, odds = normalised(_MATCHES), np.where(seen.possible, -20.0, -300.0)
    for _ in range(_ROUNDS):
        odds[near] = others[near] + np.log((matches @ densities + 1e-12) / (unrelated + 1e-9))
        odds[seen.certain & seen.possible] = 30
        forth, back = _choices(odds, seen.placed[0]), _choices(odds.T, seen.placed[1])
        further = scipy.special.expit(odds + np.log(_FURTHER / max(odds.shape)))
        confidence = np.maximum(np.maximum(forth, back.T), further)
        graded = normalised((matches[:, None] * densities).T + 1e-300)
        matches = normalised(confidence[near] @ graded + _MATCHES)
    confidence[seen.certain & seen.possible] = 1
    ours = np.maximum(forth.sum(axis=1), confidence.max(axis=1))
    theirs = np.maximum(back.sum(axis=1), confidence.max(axis=0))
    # Labels that meet only at their edges are not alike, and a label midway between two is like
    # neither. In one domain, rows that go both ways show it, beside a label that is matched.
    both = np.minimum(seen.forth, seen.back)
    edges = scipy.special.expit(12 * (returned - _RETURNED)) * both / (both + 2) * seen.possible
    edges *= scipy.special.expit(40 * (sent - _EDGE[0] - _EDGE[1] * (1 - seen.skill)))
    confidence = np.maximum(confidence, alike * edges * np.maximum.outer(ours, theirs))
    missing = 1 - np.maximum(ours, confidence.max(axis=1))
    unmatched = 1 - np.maximum(theirs, confidence.max(axis=0))
    return Match(_settled(confidence), _settled(missing), _settled(unmatched), level)


def _level(likeness: Likeness) -> float:
    """From the pairs that are each other's best, most of all the higher ones. Datasets that share
    nothing have such pairs too, so it is never within reach of chance."""
    cosines = likeness.across
    mutual = (cosines == cosines.max(axis=0)) & (cosines == cosines.max(axis=1, keepdims=True))
    best = cosines[mutual].clip(1e-3, 1)
    level = np.average(best, weights=best**3 / (likeness.variance[mutual] + 0.01))
    chance = _LEAST_LEVEL * np.sqrt(likeness.chance + np.median(likeness.variance))
    return float(min(1, max(level, chance)))


def _densities(cosines: Floats, variance: Floats, chance: float, level: float) -> Floats:
    """(grades, pairs): of each pair's cosine, were it of each grade."""
    expected = level * _GRADES[:, None]
    style = (_STYLE * _GRADES[:, None]) ** 2 * level * (1.05 - level)
    variance = variance + style + 0.1 * chance * (1.02 - level**2)
    return np.asarray(
        np.exp(-((cosines.clip(0, level) - expected) ** 2) / variance / 2) / variance**0.5
    )


def _support(forth: Floats, back: Floats) -> tuple[Floats, Floats]:
    """The share of the narrower label's rows that go to the other, and how much of its due of the
    other's rows it draws in return. A label with no counterpart sends its rows somewhere too, but
    gets none."""

    def one_way(sent: Floats, returned: Floats) -> Floats:
        due = returned.sum(axis=0) * normalised(sent.T + 1e-12).T
        return np.stack([normalised(sent + 1e-12), np.minimum(1, (returned + 0.5) / (due + 0.5))])

    ours, theirs = one_way(forth, back), one_way(back.T, forth.T).transpose(0, 2, 1)
    sent, returned = np.where(ours.prod(axis=0) > theirs.prod(axis=0), ours, theirs)
    return sent, returned


def _by_names(seen: Evidence) -> Floats:
    """Like labels have like names, so names add little to means that are well known."""
    say = seen.likeness.variance / (seen.likeness.variance + _NOISY**2)
    odds = _BY_COSINE * say * seen.names.clip(-0.3, 0.5)
    return np.asarray(
        odds - np.log(np.exp(odds).mean(where=~seen.namesakes | seen.namesakes.all()))
    )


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
