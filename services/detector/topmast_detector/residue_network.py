"""Emap2sf's residue network, which reads a patch of density in a residue's own frame.

It never has to learn rotation, so a plain stack of gated layers learns fast.
"""

from torch import Tensor, nn
from torch.nn import functional

from topmast_detector.outputs import RESIDUE_CHANNELS
from topmast_detector.patches import PATCH_WIDTH

WIDTH, DEPTH = 512, 5


def _normalise(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


class GatedBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        normal = _normalise(features)
        return features + self.out(functional.silu(self.gate(normal)) * self.value(normal))


class ResidueNetwork(nn.Module):
    def __init__(
        self,
        inputs: int = PATCH_WIDTH,
        outputs: int = RESIDUE_CHANNELS,
        width: int = WIDTH,
        depth: int = DEPTH,
    ) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(GatedBlock(width) for _ in range(depth)))
        self.head = nn.Linear(width, outputs)
        nn.init.zeros_(self.head.weight)

    def forward(self, patches: Tensor) -> Tensor:
        """(n, channels of `outputs.RESIDUE`) from (n, PATCH_WIDTH) patches."""
        return self.head(_normalise(self.blocks(self.embed(patches))))
