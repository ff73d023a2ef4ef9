"""Training of both networks. The trainer itself imports no gemmi, mrcfile or OR-Tools."""
