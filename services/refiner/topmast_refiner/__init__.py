"""All atoms, gap closing and refinement."""

STAGES: dict[str, str] = {}
