"""Muon in the device's fastest precision.

Torch's own iterates in bfloat16, which is fifty times slower on a processor that lacks it.
"""

from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Muon):
    def __init__(self, matrices: list[nn.Parameter], rate: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, rate, 0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw")
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - group["momentum"])
            update = matrix.grad.lerp(momentum, group["momentum"]).to(self._dtype)
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            step = 0.2 * max(matrix.shape) ** 0.5 * group["lr"]  # as long as Adam's would be
            matrix.sub_(_orthogonalised(update, group), alpha=step)


def _orthogonalised(matrix: Tensor, group: dict[str, Any]) -> Tensor:
    """With its singular values brought near one, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T, group).T
    a, b, c = group["ns_coefficients"]
    matrix = matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
