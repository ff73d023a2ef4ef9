"""Map preparation and Emap2sf, the networks that find residues in density."""
