"""All atoms, gap closing and refinement."""
