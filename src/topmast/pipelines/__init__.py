"""Building without anyone typing a command for each map: batches, watched folders, RELION."""
