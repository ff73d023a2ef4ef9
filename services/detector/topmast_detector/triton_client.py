"""The two networks, called on a Triton server."""

import os
from functools import partial

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from topmast_api.channel import needs_tls
from topmast_detector.batches import in_whole_batches
from topmast_detector.outputs import CELL, GRID_CHANNELS, RESIDUE_CHANNELS

MODELS = {"grid": "topmast_grid", "residue": "topmast_residue"}
MAX_BATCH = {"grid": 4, "residue": 4096}
TOKEN_KEY = "token"  # Triton wants it in the header triton-grpc-protocol-KEY
TIMEOUT_SECONDS = 600


class TritonError(RuntimeError):
    """No fault of the job's, so a service tries the task again."""


class TritonNetworks:
    description = "Triton"

    def __init__(self, address: str, version: str) -> None:
        """`version` is of the weights that Triton must be serving."""
        ca, token = os.environ.get("TOPMAST_CA") or None, os.environ.get("TOPMAST_TRITON_TOKEN")
        secure = needs_tls(address, ca)
        options = [
            ("grpc.max_receive_message_length", -1),  # a tile's output is far past gRPC's 4 MiB
            ("grpc.enable_http_proxy", int(secure)),  # or the token would reach a proxy in clear
        ]
        self._client = InferenceServerClient(
            address, ssl=secure, root_certificates=ca, channel_args=options
        )
        self._headers = {f"triton-grpc-protocol-{TOKEN_KEY}": token} if token else None
        self.version = version

    def grid(self, tile: np.ndarray, channels: int = GRID_CHANNELS) -> np.ndarray:
        shape = (*(side // CELL for side in tile.shape), channels)
        return self._infer("grid", shape, tile[None], channels=np.array([[channels]], np.int32))[0]

    def residue(self, patches: np.ndarray) -> np.ndarray:
        infer, step = partial(self._infer, "residue", (RESIDUE_CHANNELS,)), MAX_BATCH["residue"]
        batches = (patches[start : start + step] for start in range(0, len(patches), step))
        none = np.empty((0, RESIDUE_CHANNELS), np.float32)
        return np.concatenate([none, *(in_whole_batches(infer, batch) for batch in batches)])

    def _infer(
        self, network: str, shape: tuple[int, ...], values: np.ndarray, **others: np.ndarray
    ) -> np.ndarray:
        """The network's output, which must have `shape` for each row of `values`."""
        inputs = [
            InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(
                array
            )
            for name, array in {"values": values.astype(np.float32, copy=False), **others}.items()
        ]
        try:
            reply = self._client.infer(
                MODELS[network], inputs, headers=self._headers, client_timeout=TIMEOUT_SECONDS
            )
            output, versions = reply.as_numpy("output"), reply.as_numpy("version")
        except (InferenceServerException, ValueError) as error:
            raise TritonError(f"Triton did not run {MODELS[network]}: {error}") from error
        if np.shape(output) != (len(values), *shape):
            raise TritonError(f"Triton returned {np.shape(output)}, not {(len(values), *shape)}")
        served = "unnamed" if versions is None else versions[:1].tobytes().decode(errors="replace")
        if served != self.version:
            raise TritonError(f"Triton serves the weights {served}, not {self.version}")
        return np.array(output)  # the reply's own buffer is read-only
