"""The files that are added to a build's own."""

REPORT_FILE = "report.html"
PDB_FILE = "model.pdb"
VIEW_MAP_FILE = "map_around_model.mrc"
CHIMERAX_FILE = "open_in_chimerax.cxc"
COOT_FILE = "open_in_coot.py"
ADDED_FILES = (REPORT_FILE, PDB_FILE, VIEW_MAP_FILE, CHIMERAX_FILE, COOT_FILE)
