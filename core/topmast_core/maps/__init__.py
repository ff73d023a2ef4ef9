"""Density on a grid: its files, its spectrum, and a model's own."""
