"""The shared encoder and decoder, and the front end that each modality puts before them."""

import math

import torch
from torch import Tensor, nn

_POOLED_PIXELS = 1200  # about 32 by 32: sprites and heads gain nothing from more
_BLUR = 1.5 / 32  # of the image's side
_UNBLURRED = 0.05  # the share of the sharp image that is kept, for labels that lie in fine detail


class Front(nn.Module):
    """A prepared sample to flat features, and the likelihood that reconstructs them."""

    width: int
    dropout = 0.0  # for a plain classifier on these features

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.mean = nn.Buffer(torch.zeros(width))
        self.scale = nn.Buffer(torch.ones(width))

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.scale

    def mean_output(self, output: Tensor) -> Tensor:
        """The features that a decoder's output stands for."""
        raise NotImplementedError

    def error(self, output: Tensor, features: Tensor) -> Tensor:
        """The reconstruction error of every feature of every row."""
        raise NotImplementedError

    def least_error(self, features: Tensor) -> Tensor:
        """That of a perfect reconstruction. No weight changes it, so training leaves it out."""
        return torch.zeros_like(features)

    def start_output(self) -> Tensor:
        """The decoder output that stands for the mean sample."""
        raise NotImplementedError

    def probe(self) -> Tensor:
        """A fixed direction among the features, by which axes are signed and ties are ordered."""
        return torch.linspace(1, 2, self.width)


class Pixels(Front):
    """Images (batch, height, width, channels) of 0 to 255, average-pooled."""

    def __init__(self, sample: Tensor) -> None:
        _, height, width, channels = sample.shape
        pool = min(math.ceil(math.sqrt(height * width / _POOLED_PIXELS)), height, width)
        self.shape = (channels, math.ceil(height / pool), math.ceil(width / pool))
        super().__init__(math.prod(self.shape))
        self.pool = pool
        self.padding = (0, -width % pool, 0, -height % pool)
        features = self(sample)
        self.mean.copy_(features.mean(dim=0))
        # One scale for all pixels: a pixel that rarely changes must not be amplified.
        self.scale.fill_(float(features.var(dim=0, correction=0).mean().sqrt()) * 2 + 1e-3)
        self.down, self.across = (nn.Buffer(_blur(side)) for side in self.shape[1:])

    def forward(self, pixels: Tensor) -> Tensor:
        planes = pixels.permute(0, 3, 1, 2).float()
        if any(self.padding):
            planes = nn.functional.pad(planes, self.padding, mode="replicate")
        return nn.functional.avg_pool2d(planes, self.pool).flatten(1) / 255

    def standardise(self, features: Tensor) -> Tensor:
        """Blurred, so that nearby positions look alike and the encoder varies smoothly."""
        planes = super().standardise(features).reshape(-1, *self.shape)
        blurred: Tensor = torch.lerp(self.down @ planes @ self.across.T, planes, _UNBLURRED)
        return blurred.flatten(1)

    def probe(self) -> Tensor:
        """Rightwards, then downwards, then brighter."""
        channels, height, width = self.shape
        ramps = 2 * torch.linspace(-1, 1, width) + torch.linspace(-1, 1, height)[:, None] + 0.2
        return (ramps * torch.linspace(1.2, 1, channels)[:, None, None]).flatten()

    def mean_output(self, output: Tensor) -> Tensor:
        return output.sigmoid()

    def error(self, output: Tensor, features: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(output, features, reduction="none")

    def least_error(self, features: Tensor) -> Tensor:
        entropy: Tensor = torch.special.entr(features) + torch.special.entr(1 - features)
        return entropy

    def start_output(self) -> Tensor:
        return self.mean.logit(eps=0.005)


def _blur(side: int) -> Tensor:
    """(side, side): a Gaussian filter along one direction."""
    places = torch.arange(side) / side
    weights = torch.exp(-0.5 * ((places[:, None] - places) / _BLUR) ** 2)
    return weights / weights.sum(dim=1, keepdim=True)


class Vectors(Front):
    """Numeric vectors or embeddings (batch, width), each column on its own scale."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__(sample.shape[1])
        self.dropout = 0.2 if self.width >= 64 else 0.0  # each of a few columns is needed
        self.mean.copy_(sample.double().mean(dim=0))
        spread = sample.double().std(dim=0, correction=0)
        self.scale.copy_(torch.where(spread > 1e-12, spread, 1.0))

    def forward(self, vectors: Tensor) -> Tensor:
        return vectors

    def mean_output(self, output: Tensor) -> Tensor:
        return output * self.scale + self.mean

    def error(self, output: Tensor, features: Tensor) -> Tensor:
        return (output - self.standardise(features)).square()

    def start_output(self) -> Tensor:
        return torch.zeros(self.width)


def trunk(
    width: int, hidden: tuple[int, ...], *, dropout: float = 0.0, norm: bool = False
) -> nn.Sequential:
    """Features (batch, width) to (batch, hidden[-1])."""
    layers: list[nn.Module] = [nn.Dropout(dropout / 2)]
    for size in hidden:
        layers += [nn.Linear(width, size), *[nn.LayerNorm(size)] * norm]
        layers += [nn.ReLU(), nn.Dropout(dropout)]
        width = size
    return nn.Sequential(*(each for each in layers if dropout or not isinstance(each, nn.Dropout)))


class Autoencoder(nn.Module):
    """Features to a style vector and a content code, and both back to features."""

    def __init__(
        self,
        front: Front,
        hidden: tuple[int, ...],
        axes: int,
        content: int,
        dropout: float,
        norm: bool,
    ) -> None:
        super().__init__()
        self.front = front
        self.body = trunk(front.width, hidden, dropout=dropout, norm=norm)
        self.style = nn.Linear(hidden[-1], axes)
        self.content = nn.Linear(hidden[-1], 2 * content)
        output = nn.Linear(hidden[0], front.width)
        output.bias.data.copy_(front.start_output())
        self.decoder = nn.Sequential(trunk(axes + content, hidden[::-1], norm=norm), output)

    def encode(self, features: Tensor, *, apart: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """Style (batch, axes), and the content code's mean and log variance (batch, content).

        With `apart`, no gradient passes from the content code to the layers that it shares.
        """
        hidden = self.body(self.front.standardise(features))
        mean, log_variance = self.content(hidden.detach() if apart else hidden).chunk(2, dim=1)
        return self.style(hidden), mean, log_variance.clamp(-12, 4)

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        output: Tensor = self.decoder(torch.cat([style, content], dim=1))
        return output
