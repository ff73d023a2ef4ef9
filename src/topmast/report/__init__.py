"""What a build's folder holds for people: the report, viewer scripts and a PDB file."""
