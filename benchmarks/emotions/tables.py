"""The emotion benchmark's results as Markdown."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.emotions import small
from benchmarks.emotions.corpora import CORPORA, corpus
from benchmarks.emotions.held_out import ARMS, REGISTERED
from benchmarks.places import listed, markdown
from labelspace.labels.scoring import macro_f1

_RESAMPLES = 300
Results = Sequence[dict[str, Any]]  # one for each seed


def ratings(wholes: Results, tuned: dict[str, Any] | None) -> str:
    keys = ("first axis", "V", "A", "D")
    rows = [["frozen", *(listed(each["ratings"][key] for each in wholes) for key in keys)]]
    if tuned:
        name = f"tuned for {tuned['tuning minutes']:.0f} minutes"
        rows.append([name, *(listed([tuned["ratings"][key]]) for key in keys)])
    header = ["backbone", "first axis, valence", "calibrated valence", "arousal", "dominance"]
    return markdown(header, rows)


def labels(wholes: Results, plain: dict[str, float]) -> str:
    rows = []
    for name in CORPORA:
        scores = [each["labels"][name] for each in wholes]
        f1, error, loss = (
            listed(s[key] for s in scores) for key in ("macro_f1", "calibration_error", "log_loss")
        )
        rows.append(
            [name, f1, listed([plain[name]]), error, loss, listed([scores[0]["base_log_loss"]])]
        )
    header = [
        "corpus",
        "macro-F1",
        "logistic regression",
        "calibration error",
        "log loss",
        "of base rates",
    ]
    return markdown(header, rows)


def _found(namesakes: dict[str, Any]) -> str:
    return f"{namesakes['total'] - len(namesakes['missed'])}/{namesakes['total']}"


def crosswalks(wholes: Results, tuned: dict[str, Any] | None) -> str:
    found = [each["namesakes"] for each in wholes]
    missed = Counter(pair for each in found for pair in each["missed"])
    sentiment = {
        key: listed((each["sentiment"][key] for each in wholes), 2)
        for key in wholes[0]["sentiment"]
    }
    rows = [
        ["namesakes found", ", ".join(map(_found, found))],
        *([["with a tuned backbone", _found(tuned["namesakes"])]] if tuned else []),
        [
            "missed when frozen (seeds)",
            "; ".join(f"{pair} ({count})" for pair, count in missed.most_common()),
        ],
        ["MELD surprise to positive", sentiment["positive"]],
        ["MELD surprise to negative", sentiment["negative"]],
        ["MELD emotion to sentiment: accuracy", sentiment["accuracy"]],
        ["its calibration error", sentiment["calibration_error"]],
        ["axes in use", ", ".join(str(each["axes"]) for each in wholes)],
        ["verdict", ", ".join(each["verdict"] for each in wholes)],
        ["verdict on shuffled labels", ", ".join(each["shuffled"] for each in wholes)],
    ]
    return markdown(["measure", "result"], rows)


def registration(held_out: dict[str, Results]) -> str:
    rows, scores = [], []
    for name, results in held_out.items():
        found = [each["registration"] for each in results]
        own = np.array([[each[key] for each in found] for key in (*REGISTERED, "plain")])
        seconds, moved = (max(each[key] for each in found) for key in ("seconds", "moved"))
        warned = f"{sum(each['warned'] for each in found)} of {len(found)}"
        gain = f"{(own[0] - own[-1]).mean():+.3f}"
        rows.append([name, *map(listed, own), gain, f"{seconds:.1f}", f"{moved:g}", warned])
        scores.append(own)
    mean = np.mean(scores, axis=(0, 2))
    rows.append(
        ["mean", *(listed([each]) for each in mean), f"{mean[0] - mean[-1]:+.3f}", *[""] * 3]
    )
    header = ["held out", *REGISTERED, "logistic regression", "gain"]
    return markdown([*header, "seconds", "moved", "warned"], rows)


def merging(held_out: dict[str, Results]) -> str:
    """Intervals resample the test rows, the same rows for every arm and seed."""
    rows, resampled = [], []
    for name, results in held_out.items():
        shares = corpus(name).split("test").targets.shares()
        predicted = np.array([[each["merge"][arm] for each in results] for arm in ARMS])
        draws = np.random.default_rng(0).integers(0, len(shares), (_RESAMPLES, len(shares)))
        scores = np.array(  # (1 + resamples, arms, seeds)
            [
                [[macro_f1(seed[at], shares[at]) for seed in arm] for arm in predicted]
                for at in (np.arange(len(shares)), *draws)
            ]
        )
        resampled.append(scores)
        rows.append([name, *map(listed, scores[0]), *_gains(scores)])
    mean = np.mean(resampled, axis=0)
    rows.append(["mean", *(listed([arm.mean()]) for arm in mean[0]), *_gains(mean)])
    return markdown(["target", *ARMS, "gain on alone", "gain on dictionary"], rows)


def _gains(scores: np.ndarray) -> list[str]:
    found = []
    for rival in ("alone", "dictionary"):
        gain = (scores[:, ARMS.index("labelspace")] - scores[:, ARMS.index(rival)]).mean(axis=1)
        low, high = np.quantile(gain[1:], [0.025, 0.975])
        found.append(f"{gain[0]:+.3f} ({low:+.3f} to {high:+.3f})")
    return found


def few_rows(runs: list[dict[str, Any]]) -> str:
    rows = [
        [
            f"{label}: closest, and its share of joy",
            ", ".join(f"{run[label]['best']} {run[label]['joy']:.2f}" for run in runs),
        ]
        for label in small.GLAD
    ]
    for name in small.ROWS:
        ours, plain = zip(*(run[name] for run in runs), strict=True)
        rows += [[f"{name}: macro-F1", listed(ours)], ["of logistic regression", listed(plain)]]
    return markdown(
        ["measure", "result"], [*rows, ["verdict", ", ".join(r["verdict"] for r in runs)]]
    )
