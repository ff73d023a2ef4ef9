"""Which files in RELION's and cryoSPARC's folders are final maps."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

RELION_MAP = re.compile(r"(postprocess|run(_ct\d+)?_class\d+)\.mrc")
CRYOSPARC_MAP = re.compile(r"(?P<job>.*?)(_(?P<iteration>\d{3,}))?_volume_map_sharp\.mrc")
# Even if a pattern of the user's matches. The last are what a build writes.
NEVER = re.compile(
    r"half|mask|_it\d+|_volume_|^map_(around_model|flipped|sharpened)", re.IGNORECASE
)
# They hold no maps, and can hold a million other files.
SKIPPED_FOLDERS = {
    *("Trash", "Movies", "MotionCorr", "CtfFind", "AutoPick", "Extract", "Polish", "External"),
    *("imported", "motioncorrected", "ctfestimated", "extract", "gridfs_data"),
}


def final_maps(root: Path, patterns: Sequence[str], skipped: Path) -> Iterator[Path]:
    """Links to folders are not followed: RELION's aliases would give each map twice."""
    for here, folders, names in os.walk(root):
        folder = Path(here)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in SKIPPED_FOLDERS and folder / name != skipped
        )
        names = [name for name in names if name[0] != "."]
        found = {name for name in names if RELION_MAP.fullmatch(name)} | _last_iterations(names)
        found |= {n for n in names for p in patterns if fnmatch(n, p) and not NEVER.search(n)}
        if found and _job_has_finished(folder, names):
            yield from (folder / name for name in sorted(found))


def _last_iterations(names: list[str]) -> set[str]:
    matches = [match for name in names if (match := CRYOSPARC_MAP.fullmatch(name))]
    matches.sort(key=lambda match: int(match["iteration"] or 0))
    return set({match["job"]: match[0] for match in matches}.values())


def _job_has_finished(folder: Path, names: list[str]) -> bool:
    """Maps that were copied out of their job's folder count as finished."""
    if "job.star" in names or "run.out" in names:
        return "RELION_JOB_EXIT_SUCCESS" in names
    if "job.json" in names:
        try:
            return json.loads((folder / "job.json").read_bytes())["status"] == "completed"
        except (OSError, ValueError, KeyError, TypeError):  # it is being written
            return False
    return True
