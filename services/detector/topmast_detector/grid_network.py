"""Emap2sf's grid network: a U-Net with full-scale skips (UNet 3+), sized for a CPU.

It works on 2 Å cells, eight times cheaper than on voxels, and unpacks each cell's channels into
its voxels at the end.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from topmast_detector.outputs import CELL, GRID, GRID_CHANNELS

FINE, MIDDLE, COARSE = 48, 96, 128  # channels on 2, 4 and 8 Å cells
SIDE_MULTIPLE = 4 * CELL  # a tile is a whole number of the coarsest cells


class Convolution(nn.Module):
    """A 3D convolution whose kernel is kept as a matrix, which is what Muon optimises."""

    def __init__(
        self, inputs: int, outputs: int, width: int = 3, stride: int = 1, gain: float = 1.4
    ) -> None:
        super().__init__()
        fan_in = width**3 * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.shape = (outputs, width, width, width, inputs)
        self.stride, self.padding = stride, (width - stride) // 2

    def forward(self, cells: Tensor) -> Tensor:
        kernel = self.weight.to(cells.dtype).view(self.shape).permute(0, 4, 1, 2, 3)
        return functional.conv3d(
            cells, kernel, self.bias.to(cells.dtype), self.stride, self.padding
        )


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = Convolution(channels, channels)
        self.second = Convolution(channels, channels, gain=0.2)

    def forward(self, cells: Tensor) -> Tensor:
        return self.second(self.first(cells.relu()).relu_()).add_(cells)


def _enlarge(cells: Tensor, factor: int) -> Tensor:
    return functional.interpolate(cells, scale_factor=factor)


class GridNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode_fine = nn.Sequential(Convolution(1, FINE, 6, CELL), Block(FINE), Block(FINE))
        self.encode_middle = nn.Sequential(Convolution(FINE, MIDDLE, 2, 2, 1), Block(MIDDLE))
        self.encode_coarse = nn.Sequential(Convolution(MIDDLE, COARSE, 2, 2, 1), Block(COARSE))
        self.fine_to_middle = Convolution(FINE, MIDDLE, 2, 2, 0.3)
        self.coarse_to_middle = Convolution(COARSE, MIDDLE, 1, gain=0.3)
        self.decode_middle = Block(MIDDLE)
        self.middle_to_fine = Convolution(MIDDLE, FINE, 1, gain=0.3)
        self.coarse_to_fine = Convolution(COARSE, FINE, 1, gain=0.3)
        self.decode_fine = nn.Sequential(Block(FINE), Block(FINE))
        self.widen = Convolution(FINE, 2 * FINE, 1)
        self.head = nn.Linear(2 * FINE, GRID_CHANNELS)
        self.middle_head = nn.Linear(MIDDLE, 1)  # deep supervision: is there a Cα in the cell?
        self.coarse_head = nn.Linear(COARSE, 1)
        for rare in ("ca", "nucleic"):
            nn.init.constant_(self.head.bias[GRID[rare]], -4.0)

    def features(self, tiles: Tensor) -> list[Tensor]:
        """(batch, x, y, z, channels) on 2, 4 and 8 Å cells, of (batch, x, y, z) density."""
        fine = self.encode_fine(tiles[..., None].permute(0, 4, 1, 2, 3))
        middle = self.encode_middle(fine)
        coarse = self.encode_coarse(middle)
        middle = self.decode_middle(
            self.fine_to_middle(fine) + middle + _enlarge(self.coarse_to_middle(coarse), 2)
        )
        above = self.middle_to_fine(middle) + _enlarge(self.coarse_to_fine(coarse), 2)
        fine = self.widen(self.decode_fine(fine + _enlarge(above, 2))).relu_()
        return [level.permute(0, 2, 3, 4, 1) for level in (fine, middle, coarse)]

    def read_out(self, cells: Tensor, channels: slice = slice(None)) -> Tensor:
        """Some `channels` of `outputs.GRID`, from (..., features) of 2 Å cells."""
        return functional.linear(cells, self.head.weight[channels], self.head.bias[channels])

    def forward(self, tiles: Tensor, channels: int = GRID_CHANNELS) -> Tensor:
        """(batch, x / 2, y / 2, z / 2, channels) of (batch, x, y, z) density."""
        return self.read_out(self.features(tiles)[0], slice(channels))
