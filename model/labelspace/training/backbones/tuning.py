"""Tuning a text backbone on the project's labels, before the space is fitted over it."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn

from labelspace.arrays import Indices
from labelspace.config.project import Project
from labelspace.data.dataset import Dataset
from labelspace.modalities.base import CacheUse, Given, Prepared
from labelspace.modalities.decoding.texts import prepare_texts
from labelspace.modalities.inputs import Backbone
from labelspace.modalities.tokens import Tokens, pad
from labelspace.progress import Progress
from labelspace.training.backbones.hub import locate
from labelspace.training.backbones.install import describe
from labelspace.training.backbones.text import TextBackbone, export_text, load_text
from labelspace.training.network.initialisation import label_slots
from labelspace.training.training_set import Material, gather

_TUNED_TOKENS = 64  # of each text; the rest is read when projecting, and only skipped here
# Budgets are counts and not times, so that a seed fixes the result.
_MOST_TOKENS = 1_500_000
_LEAST_TOKENS = 300_000  # fewer rows than this takes are passed over again
_MOST_PASSES = 3
_BATCH = 32
_SORTED_TOGETHER = 50  # batches whose rows are sorted by length, to spare padding
# Lower layers know language at large, and tuning them costs accuracy on texts from elsewhere.
_LAYER_RATES = (2e-4, 1.4e-4, 1e-4, 7e-5)  # from the top down; the rest stay as they are
_HEAD_RATE = 3e-3
_SCALE = 7.0  # an embedding is too short for a fresh head


def tune_backbone(
    name: str,
    project: Project,
    datasets: Mapping[str, Dataset],
    folder: Path,
    seed: int,
    progress: Progress,
    *,
    prefix: str | None = None,
) -> Backbone:
    """Train on the fit's own train rows, and put the result in `folder` as an ONNX graph."""
    network = load_text(name, locate(name), prefix)
    tokenize = Tokens(network.save_tokenizer(folder), min(_TUNED_TOKENS, network.max_tokens))

    def prepare(samples: Given, cache: CacheUse) -> Prepared:
        texts, problems = prepare_texts(list(samples))
        rows = np.full((len(texts), _TUNED_TOKENS), -1, dtype=np.int32)
        for row, tokens in zip(rows, tokenize(texts)[0], strict=True):
            row[: len(tokens)] = tokens
        return Prepared(rows, problems)

    _train(network, gather(project, datasets, prepare, seed, progress), seed, progress)
    return describe(name, folder, **export_text(network, folder), tuned=True)


def _batches(material: Material, seed: int) -> list[Indices]:
    """One pass over the train rows; more if they are few, and less if they are very many."""
    rng, lengths = np.random.default_rng(seed), (material.values >= 0).sum(axis=1)
    order = np.concatenate([rng.permutation(material.train) for _ in range(_MOST_PASSES)])
    budget = np.clip(lengths[material.train].sum(), _LEAST_TOKENS, _MOST_TOKENS)
    order = order[np.cumsum(lengths[order]) <= budget]
    batches: list[Indices] = []
    for start in range(0, len(order), _BATCH * _SORTED_TOGETHER):
        rows = order[start : start + _BATCH * _SORTED_TOGETHER]
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        batches += [rows[at : at + _BATCH] for at in rng.permutation(range(0, len(rows), _BATCH))]
    return batches


def _top_layers(network: TextBackbone) -> list[list[nn.Parameter]]:
    """The parameters of each layer that is tuned, from the top down. All others are frozen."""
    layers: dict[int, list[nn.Parameter]] = {}
    network.requires_grad_(False)
    for name, parameter in network.transformer.named_parameters():
        found = re.search(r"\.(\d+)\.", name)
        layers.setdefault(int(found[1]) if found else -1, []).append(parameter)
    numbers = sorted(layers.keys() - {-1}, reverse=True)[: len(_LAYER_RATES)] or [-1]
    for number in numbers:
        for parameter in layers[number]:
            parameter.requires_grad_(True)
    return [layers[number] for number in numbers]


def _train(network: TextBackbone, material: Material, seed: int, progress: Progress) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    slots = label_slots(material.targets, material.links)
    width = network.sentence_width  # a head that could read around the last layer would spare it
    head = nn.Linear(width, max(int(each.max()) for each in slots) + 1)
    head.weight.data.zero_()
    counts = [each.take(material.train).counts() + 1 for each in material.targets]
    # Labels count by the root of their frequency, as they will in the fit.
    priors = [np.sqrt(each) / np.sqrt(each).sum() for each in counts]
    weights = [prior * each.sum() / each for prior, each in zip(priors, counts, strict=True)]
    layers = _top_layers(network.to(device))
    tuned = [parameter for layer in layers for parameter in layer]
    groups = [{"params": each} for each in (*layers, list(head.to(device).parameters()))]
    optimiser = torch.optim.AdamW(groups, fused=True)
    batches = _batches(material, seed)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [*_LAYER_RATES[: len(layers)], _HEAD_RATE],
        len(batches) + 20,  # the schedule needs a few steps to rise in, however few the rows
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    network.eval()  # dropout costs a CPU a third of its time, and a pass or two overfits little
    for step, rows in enumerate(batches):
        tokens, mask = pad([row[row >= 0].tolist() for row in material.values[rows]])
        embeddings = network(torch.from_numpy(tokens).to(device), torch.from_numpy(mask).to(device))
        logits = head(_SCALE * embeddings[:, :width])
        loss = logits.new_zeros(())
        for layer, targets in enumerate(material.targets):
            own = logits[:, slots[layer].tolist()] + logits.new_tensor(np.log(priors[layer]))
            shares = logits.new_tensor(targets.take(rows).shares() * weights[layer])
            loss = loss - (shares * own.log_softmax(1)).sum()
        optimiser.zero_grad()
        (loss / len(rows)).backward()
        nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        schedule.step()
        progress("Tuning the backbone", step + 1, len(batches))
