"""Predicted models in the map: their fragments, and VESPER."""
