"""Pass every entry of the corpus of complexes through the reader and the writer.

python benchmarks/structures.py
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

from harness import DATA, ROOT, print_header, print_row

sys.path.append(str(ROOT / "tests"))
from round_trip import entries, losses

BATCH = 50  # entries for each start of Coot

if __name__ == "__main__":
    print_header("Shard", "Entries", "Atoms", "Links", "Changed")
    for shard in sorted((DATA / "complexes").glob("shard_*.npz")):
        remaining, count, atoms, links, changed = entries(shard), 0, 0, 0, []
        while batch := list(islice(remaining, BATCH)):
            with tempfile.TemporaryDirectory() as folder:
                changed += losses(batch, Path(folder))
            count += len(batch)
            atoms += sum(entry[0].count_atom_sites() for entry in batch)
            links += sum(len(entry.connections) for entry in batch)
        print_row(shard.stem, count, atoms, links, "; ".join(changed) or "nothing")
