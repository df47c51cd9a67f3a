"""The loss of one batch, for all three methods."""

import torch
from torch import Tensor, nn

from labelspace.arrays import Indices
from labelspace.training.network import sampling
from labelspace.training.network.batches import Feeder, Labelled
from labelspace.training.network.initialisation import Plan
from labelspace.training.network.modules import Autoencoder
from labelspace.training.network.settings import Recipe

_WRONG = 0.01  # the share of labels taken to be random, so that a wrong one pulls on nothing
_ANNEALED = 0.6  # of the steps, by when the content code costs only its KL
_LEAST_WEIGHT = 0.02
_FULL_WEIGHT = 1 / 3  # of the usual explained share, from which a feature counts in full


def content_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL from the standard normal, the usual term of a variational autoencoder."""
    return 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean()


def squared_correlations(first: Tensor, second: Tensor) -> Tensor:
    first, second = (
        (each - each.mean(dim=0)) / (each.var(dim=0, correction=0) + 1e-4).sqrt()
        for each in (first, second)
    )
    return (first.T @ second / len(first)).square().sum()


def relevance(feeder: Feeder) -> Tensor:
    """A weight for each feature, low where no label explains any of its variance.

    Without it, something large and unlabelled takes over the axis of something small.
    """
    rows = feeder.some_train(6000)
    features = feeder.features(rows)
    explained = torch.zeros_like(features[0])
    for own in feeder.labels(rows):
        if len(own.rows) > 1:
            centred, mass = features[own.rows] - features[own.rows].mean(dim=0), own.shares.sum(0)
            between = ((own.shares.T @ centred).square() / mass.clamp(min=1)[:, None]).sum(dim=0)
            by_chance = ((mass > 0).sum() - 1) * centred.var(dim=0)
            explained += ((between - by_chance) / len(rows)).clamp(min=0)
    explained /= feeder.front.scale.square()
    variance = features.var(dim=0, correction=0) / feeder.front.scale.square()
    share = explained / (variance + 0.05 * variance.mean() + 1e-12)
    usual = (share * explained).sum() / (explained.sum() + 1e-12)
    return (share / (_FULL_WEIGHT * usual + 1e-12)).clamp(_LEAST_WEIGHT, 1)


class Objective(nn.Module):
    """The network, the sampling layers of each attribute, and what they are trained on."""

    def __init__(self, feeder: Feeder, plans: list[Plan], recipe: Recipe) -> None:
        super().__init__()
        self.feeder, self.plans, self.recipe = feeder, plans, recipe
        self.ours = recipe.method == "default"
        self.widths = [plan.means.shape[1] for plan in plans]
        self.network = Autoencoder(
            feeder.front,
            recipe.hidden,
            sum(self.widths),
            recipe.content,
            recipe.dropout,
            recipe.shaped,
        )
        self.layers = [
            sampling.SamplingLayers(
                feeder.tensor(plan.means),
                [torch.from_numpy(slots) for slots in plan.slots],
                sd=recipe.start_sd,
                sd_per_label=not self.ours,
            )
            for plan in plans
        ]
        self.gaussians = nn.ModuleList(self.layers)
        self.to(feeder.device)
        # The paper takes every label to be as likely as any other.
        tilt = 1 - recipe.balance if self.ours else 0
        self.log_priors = [(tilt * prior).log_softmax(dim=0) for prior in feeder.log_priors]
        self.label_weights = [
            (ours - observed).exp() if self.ours else torch.ones_like(ours)
            for ours, observed in zip(self.log_priors, feeder.log_priors, strict=True)
        ]
        weighted = self.ours and recipe.shaped
        self.weights = relevance(feeder) if weighted else torch.ones_like(feeder.front.mean)
        features = feeder.features(feeder.some_train(1000))
        start = feeder.front.error(
            feeder.front.start_output().to(features).expand_as(features), features
        ) - feeder.front.least_error(features)
        self.weights *= recipe.reconstruction / ((start @ self.weights).mean() + 1e-9)

    def forward(self, rows: Indices, step: int) -> Tensor:
        recipe, labels = self.recipe, self.feeder.labels(rows)
        features = self.feeder.features(rows)
        style, mean, log_variance = self.network.encode(features, apart=not recipe.shaped)
        loss, resampled = style.new_zeros(()), []
        for plan, layers, own in zip(
            self.plans, self.layers, torch.split(style, self.widths, 1), strict=True
        ):
            passed = own
            for taxonomy, layer in enumerate(plan.layers):
                gaussians, labelled = layers.gaussians(taxonomy), labels[layer]
                densities = sampling.log_density(own[labelled.rows], *gaussians)
                loss = loss + self._label_terms(densities, labelled, layer) / len(rows)
                if not self.ours:
                    drawn, classified = self._sampling_layer(densities, labelled, *gaussians)
                    passed = passed.index_copy(0, labelled.rows, drawn)
                    loss = loss + classified
            resampled.append(passed)
        if not recipe.shaped and step % 4:
            return loss  # a decoder that only follows needs fewer steps
        seen = torch.cat(resampled, dim=1)
        if self.ours:
            seen = seen if recipe.shaped else seen.detach()
            seen = seen + recipe.noise * torch.randn_like(seen)
        content = sampling.draw(mean, log_variance / 2, torch.randn_like(mean))
        errors = self.feeder.front.error(self.network.decode(seen, content), features)
        price = 1 + recipe.anneal * max(0, 1 - step / (_ANNEALED * recipe.steps)) ** 2
        loss = loss + (errors @ self.weights).mean() + price * content_kl(mean, log_variance)
        tied = squared_correlations(style if recipe.shaped else style.detach(), mean)
        return loss + recipe.independence * tied

    def _label_terms(self, densities: Tensor, labelled: Labelled, layer: int) -> Tensor:
        """Eq. 1 and Eq. 2 for each row's own labels, summed."""
        log_prior, shares = self.log_priors[layer], labelled.shares * self.label_weights[layer]
        posterior = sampling.log_posterior(densities, log_prior)
        if self.ours and self.recipe.shaped:
            tolerant = torch.logaddexp(posterior, log_prior + torch.tensor(_WRONG).log())
            densities = densities * (posterior - tolerant).detach().exp()
            posterior = tolerant
        return -(shares * (self.recipe.label * posterior + self.recipe.density * densities)).sum()

    def _sampling_layer(
        self, densities: Tensor, labelled: Labelled, means: Tensor, log_sds: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The style that `baseline` or `paper` hands the decoder, and the loss of Eq. 6."""
        shape = (len(labelled.rows), *means.shape)
        draws = sampling.draw(means, log_sds, torch.randn((2, *shape), device=means.device))
        drawn = (draws[0] * labelled.shares[:, :, None]).sum(dim=1)
        if self.recipe.method == "paper":
            drawn = sampling.resample(drawn, draws[1], sampling.log_posterior(densities).exp())
        one_each = sampling.draw(means, log_sds, torch.randn_like(means))
        return drawn, sampling.classification_loss(one_each, means, log_sds)

    def encode(self, rows: Indices) -> tuple[Tensor, Tensor]:
        """Style and content of some rows, with dropout off."""
        self.eval()
        with torch.no_grad():
            parts = [self.network.encode(features) for features in self.feeder.pieces(rows)]
        return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])

    def evidence(self, rows: Indices) -> list[Tensor]:
        """Each layer's log densities, in the order of the fit's targets."""
        styles, found = torch.split(self.encode(rows)[0], self.widths, 1), {}
        for plan, layers, style in zip(self.plans, self.layers, styles, strict=True):
            for taxonomy, layer in enumerate(plan.layers):
                means, log_sds = (each.detach() for each in layers.gaussians(taxonomy))
                parts = [
                    sampling.log_density(part, means, log_sds) for part in torch.split(style, 256)
                ]
                found[layer] = torch.cat(parts)
        return [found[layer] for layer in sorted(found)]
