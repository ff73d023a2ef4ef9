"""Records, file formats, geometry and the stage contract that every service shares."""
