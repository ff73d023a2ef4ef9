"""Training of both networks on simulated maps. Only `packing` needs gemmi."""
