"""A table, corrected by rows whose label in the target is known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelspace.arrays import Floats, Indices, normalised, softmax
from labelspace.labels.sides import Sampled
from labelspace.translation.table import Table, matters, tempered

_STRENGTHS = (2.0, 8.0, 32.0, 512.0)  # in rows: what a label's shares may be worth beside answers
_USUAL = 32.0  # of those
_FOLDS = 5
_SLIPS = 0.01  # the share of answers taken to be wrong
_LACKING = np.array([0.005, 0.5, 0.995])  # the share of a label's rows that may lack a counterpart
_PARTLY = 0.03  # the prior probability of the second of those
_LEAST_SHARE = 1e-6


def revise(table: Table, code: Indices, samples: Sampled, answers: Indices) -> tuple[Table, Floats]:
    """With each row's `outcomes` as the other rows' answers give them. An answer of -1 is none."""
    strengths, folds = (_USUAL,) if table.overlap else _STRENGTHS, np.arange(len(code)) % _FOLDS
    held_out = np.zeros((len(strengths), len(answers), len(table.target.names) + 1))
    for out in (folds == fold for fold in np.unique(folds)):
        for at, strength in enumerate(strengths):
            taught = _taught(table, code[~out], samples.take(~out), answers[~out], strength)
            held_out[at, out] = taught.outcomes(code[out], samples.take(out))
    logs = np.log(held_out[:, np.arange(len(answers)), answers] + _SLIPS).sum(axis=1)
    logs[strengths.index(_USUAL)] += 1  # it stands, unless the answers speak against it
    best = int(logs.argmax())
    return _taught(table, code, samples, answers, strengths[best]), held_out[best]


def alternatives(table: Table, count: int, rng: np.random.Generator) -> Iterator[Table]:
    """Tables that the evidence so far would allow as well."""
    rows = np.minimum(table.source.counts[:, None] * table.target.skill + 2, _USUAL)
    for _ in range(count):
        if table.overlap:
            yield replace(table, overlap=table.overlap.drawn(rng))
        else:
            shares = table.shares + 0.01 / table.shares.shape[1]
            pairs = table.pairs * (rng.gamma(rows * shares) / (rows * shares) + 1e-9)
            missing = np.asarray(rng.random(len(rows)) < table.missing, float)
            yield replace(table, pairs=pairs, missing=missing)


def _taught(
    table: Table, code: Indices, samples: Sampled, answers: Indices, strength: float
) -> Table:
    """Only the labels that the answers speak of are changed."""
    labels, found = len(table.missing), answers >= 0
    lacking, having = (np.bincount(code[each], minlength=labels) for each in (~found, found))
    prior = np.column_stack([1 - table.missing, np.full(labels, _PARTLY), table.missing])
    logs = np.outer(lacking, np.log(_LACKING)) + np.outer(having, np.log1p(-_LACKING))
    missing = softmax(np.log(prior + 1e-3) + logs) @ _LACKING
    missing = np.where(lacking, missing, np.minimum(np.where(having, missing, 1), table.missing))
    code, samples, answers = code[found], samples.take(found), answers[found]
    if table.overlap:
        overlap = table.overlap.with_answers(code, samples, answers)
        return replace(table, missing=missing, overlap=overlap)
    # Answers are observed cells. The shares move until the rows would get their answers.
    observed, shares = np.zeros_like(table.pairs), table.shares + _LEAST_SHARE * table.open
    np.add.at(observed, (code, answers), table.open[code, answers])
    expected = strength * shares * (1.001 - table.missing[:, None]) + 1e-300
    ratios, factors = tempered(table.target.ratios(samples), table.trust), np.ones_like(shares)
    for _ in range(30):
        had = expected * factors
        np.add.at(had, code, normalised((shares * factors)[code] * ratios))
        factors *= (observed + expected) / had
    shares = np.where(having[:, None], normalised(shares * factors), table.shares)
    change = (1.001 - missing) / (1.001 - table.missing)
    weight = np.maximum(table.pairs.sum(axis=1) * change, having)
    # A pair that answers name corresponds, if it matters. One that they have starved does not.
    sure = matters(shares, strength + having) * (1 - missing[:, None])
    starved = np.minimum(1, 3 * shares / (table.shares + 1e-12)) * np.minimum(change, 1)[:, None]
    confidence = np.maximum(table.linked * starved, sure * (observed > 0))
    before, after = table.linked.max(axis=0), confidence.max(axis=0)
    unmatched = np.where(np.isclose(before, after), table.unmatched, 1 - after)
    pairs = shares * weight[:, None]
    return replace(table, pairs=pairs, missing=missing, unmatched=unmatched, confidence=confidence)
