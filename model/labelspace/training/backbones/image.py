"""Image backbones: a model of transformers, with its own scaling, crop and pooling."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from labelspace.modalities.inputs import BACKBONE_FILE
from labelspace.training.backbones.loading import (
    MODEL_OPTIONS,
    UnusableError,
    check_weights,
    refusing,
)
from labelspace.training.network.export.checked import export_graph

_REMEDY = (
    "An image backbone needs a config.json, a preprocessor_config.json and weights as "
    "safetensors, and no code of its own. Name one such as facebook/dinov2-small."
)
_BY_HAND = "Name another model, or embed the images yourself and fit the vectors."
_CONVNEXT_UNCROPPED = 384  # from this size on, its processor ignores `crop_pct`


class ImageBackbone(nn.Module):
    """Pixels (batch, side, side, 3) of 0 to 255 to unit-length embeddings (batch, width)."""

    def __init__(self, model: Any, processor: Any) -> None:
        super().__init__()
        self.model = model
        self.side, self.crop = _sides(processor)
        scale = processor.rescale_factor if processor.do_rescale else 1.0
        mean, sd = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
        self.mean = nn.Buffer(torch.tensor(mean) / scale)
        self.sd = nn.Buffer(torch.tensor(sd) / scale)

    def prepare(self, pixels: Tensor) -> Tensor:
        """What the model's own processor makes of a picture of this size."""
        start = (self.side - self.crop) // 2
        middle = pixels[:, start : start + self.crop, start : start + self.crop]
        return ((middle.float() - self.mean) / self.sd).permute(0, 3, 1, 2)

    def forward(self, pixels: Tensor) -> Tensor:
        return nn.functional.normalize(self._pooled(self.prepare(pixels)).flatten(1), dim=1)

    def _pooled(self, pixels: Tensor) -> Any:
        if hasattr(self.model, "get_image_features"):  # CLIP and SigLIP, which read texts too
            return self.model.get_image_features(pixel_values=pixels).pooler_output
        output = self.model(pixel_values=pixels)
        # ViT's pooler is a dense layer that its classifiers skip, and most checkpoints lack.
        is_head = hasattr(getattr(self.model, "pooler", None), "dense")
        if output.get("pooler_output") is not None and not is_head:
            return output.pooler_output
        if output.last_hidden_state.dim() == 4:
            return output.last_hidden_state.mean(dim=(2, 3))
        if hasattr(getattr(self.model, "embeddings", None), "cls_token"):
            return output.last_hidden_state[:, 0]
        raise UnusableError(f"it gives no one embedding for a whole image. {_BY_HAND}")


def export_image(name: str, source: Path, folder: Path, side: int | None = None) -> dict[str, int]:
    """Write the graph, if it sees what the model's own processor gives. Returns its sizes.

    With `side`, it takes pictures of that size, uncropped, in place of the processor's.
    """
    with refusing(name, _REMEDY):
        if "pretrained_cfg" in json.loads((source / "config.json").read_bytes()):
            raise UnusableError(
                "it is a timm model. Name one in transformers' own format, such as "
                "microsoft/resnet-50 or facebook/dinov2-small."
            )
        if not any(source.glob("*processor_config.json")):
            raise UnusableError(f"nothing in it says how to prepare an image. {_REMEDY}")
        model, found = transformers.AutoModel.from_pretrained(
            source, trust_remote_code=False, output_loading_info=True, **MODEL_OPTIONS
        )
        processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
        network = ImageBackbone(model, processor).eval()
        shape, generator = (3, network.side, network.side, 3), torch.Generator().manual_seed(0)
        pixels = torch.randint(256, shape, generator=generator, dtype=torch.uint8)
        ours = network.prepare(pixels[:1])
        theirs = processor(Image.fromarray(pixels[0].numpy()), return_tensors="pt")["pixel_values"]
        if ours.shape != theirs.shape or not torch.allclose(ours, theirs.float(), atol=1e-3):
            raise UnusableError(f"it prepares images by more than a crop and a scale. {_BY_HAND}")
        if side:
            network.side = network.crop = side
            pixels = torch.randint(256, (3, side, side, 3), generator=generator, dtype=torch.uint8)
        check_weights(model, found["missing_keys"], lambda: network(pixels[:1]))
        with torch.no_grad():
            width = network(pixels[:1]).shape[1]
        export_graph(network, {"pixels": pixels}, ["pooled"], folder / BACKBONE_FILE)
    return {"width": width, "side": network.side}


def _sides(processor: Any) -> tuple[int, int]:
    """The side that a processor resizes a square picture to, and that of the middle it keeps."""

    def shortest(size: Any) -> int:
        return int(min(filter(None, dict(size).values())))

    side = shortest(processor.size)
    if getattr(processor, "crop_pct", None) and side < _CONVNEXT_UNCROPPED:
        return int(side / processor.crop_pct), side
    if getattr(processor, "do_center_crop", False):
        crop = shortest(processor.crop_size)
        return side if processor.do_resize else crop, crop
    return side, side
