"""Which backbone a fit gets: the stated one, the modality's own, one that wins a trial, or none."""

from collections.abc import Mapping
from pathlib import Path

from labelspace.config.project import Project
from labelspace.data.dataset import Dataset
from labelspace.errors import InputError
from labelspace.modalities import modality_named
from labelspace.modalities.inputs import Backbone
from labelspace.progress import Progress
from labelspace.space.manifest import Method
from labelspace.training.backbones.install import install_backbone
from labelspace.training.backbones.rounding_trial import round_if_alike
from labelspace.training.backbones.trial import Outcome, try_backbone

NO_BACKBONE = "none"


def choose_backbone(
    project: Project,
    datasets: Mapping[str, Dataset],
    method: Method,
    folder: Path,
    seed: int,
    progress: Progress,
) -> Outcome:
    """Its graph is left in `folder`."""
    modality = modality_named(project.modality)
    backbone = _named(project, datasets, folder, seed, progress)
    if method == "default" and not (project.backbone or backbone):
        return try_backbone(modality, datasets, folder, progress)
    if backbone and modality.has_tokens and project.quantise_backbone:
        backbone = round_if_alike(backbone, modality.name, datasets, folder)
    return Outcome(backbone)


def _named(
    project: Project, datasets: Mapping[str, Dataset], folder: Path, seed: int, progress: Progress
) -> Backbone | None:
    modality = modality_named(project.modality)
    if project.tune_backbone and not modality.reads_words:
        raise InputError("Only a text backbone can be tuned. Remove `tune_backbone`.")
    name = project.backbone or modality.default_backbone
    if name is None or name.lower() == NO_BACKBONE:
        if modality.default_backbone:
            raise InputError(
                f"{modality.plural.title()} need a `backbone`. Remove `backbone: none`."
            )
        return None
    progress("Preparing the backbone", 0, None)
    if not project.tune_backbone:
        options = modality.default_options if name == modality.default_backbone else {}
        options = options | {"prefix": project.backbone_prefix}
        return install_backbone(name, project.modality, folder, **options)
    from labelspace.training.backbones.tuning import tune_backbone
    from labelspace.training.network.pipeline import seeded

    with seeded(seed):
        return tune_backbone(
            name, project, datasets, folder, seed, progress, prefix=project.backbone_prefix
        )
