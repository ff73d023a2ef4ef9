"""Emap2sf's residue network, which reads a patch of density in a residue's own frame.

It never has to learn rotation, so a plain stack of gated layers learns fast.
"""

from torch import Tensor, nn
from torch.nn import functional

from topmast_detector.outputs import RESIDUE_CHANNELS
from topmast_detector.patches import PATCH_WIDTH

WIDTH, DEPTH = 512, 5


def _normalise(features: Tensor) -> Tensor:
    return functional.layer_norm(features, (WIDTH,))


class GatedBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        normal = _normalise(features)
        return features + self.out(functional.silu(self.gate(normal)) * self.value(normal))


class ResidueNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(PATCH_WIDTH, WIDTH)
        self.blocks = nn.Sequential(*(GatedBlock() for _ in range(DEPTH)))
        self.head = nn.Linear(WIDTH, RESIDUE_CHANNELS)
        nn.init.zeros_(self.head.weight)

    def forward(self, patches: Tensor) -> Tensor:
        """(n, channels of `outputs.RESIDUE`) from (n, PATCH_WIDTH) patches."""
        return self.head(_normalise(self.blocks(self.embed(patches))))
