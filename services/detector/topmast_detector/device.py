"""Where, and in what precision, the networks run."""

import torch


def choose_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = torch.backends.cpu.get_cpu_capability() == "AVX512" and bool(
            features.get("avx512_bf16") or features.get("amx_bf16")
        )
    return torch.bfloat16 if native else torch.float32


def describe(device: torch.device) -> str:
    precision = str(fastest_dtype(device)).removeprefix("torch.")
    name = f"CUDA, {torch.cuda.get_device_name(device)}" if device.type == "cuda" else "CPU"
    return f"{name} ({precision})"
