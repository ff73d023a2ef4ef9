"""Runs inside Triton's Python backend, as each network's model.py. It imports none of Topmast."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import triton_python_backend_utils as backend


def _gather(requests: list[Any], name: str) -> list[np.ndarray]:
    tensors = (backend.get_input_tensor_by_name(request, name) for request in requests)
    return [tensor.as_numpy() for tensor in tensors if tensor is not None]


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        on_gpu = arguments["model_instance_kind"] == "GPU"
        self.device = f"cuda:{arguments['model_instance_device_id']}" if on_gpu else "cpu"
        self.network = torch.jit.load(Path(__file__).with_name("network.pt"), self.device)
        self.dtype = next(self.network.parameters()).dtype
        parameters = json.loads(arguments["model_config"])["parameters"]
        self.version = np.frombuffer(parameters["weights_version"]["string_value"].encode(), "u1")

    def execute(self, requests: list[Any]) -> list[Any]:
        """Triton batches only requests of one shape, so they go through the network together."""
        values = _gather(requests, "values")
        channels = [int(wanted.max()) for wanted in _gather(requests, "channels")]
        batch = torch.from_numpy(np.concatenate(values)).to(self.device, self.dtype)
        extras = [torch.tensor(max(channels))] if channels else []
        # Optimising would compile anew for every shape of tile.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            output = self.network(batch, *extras).float().cpu().numpy()
        parts = np.split(output, np.cumsum([len(rows) for rows in values])[:-1])
        if channels:
            parts = [part[..., :wanted] for part, wanted in zip(parts, channels, strict=True)]
        return [
            backend.InferenceResponse(
                [
                    backend.Tensor("output", np.ascontiguousarray(part)),
                    backend.Tensor("version", np.tile(self.version, (len(part), 1))),
                ]
            )
            for part in parts
        ]
