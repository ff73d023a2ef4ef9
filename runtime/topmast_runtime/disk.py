"""Telling a full disk from other faults."""

import errno
import shutil
from pathlib import Path

LEAST_FREE_BYTES = 1 << 20  # the last few blocks come and go as the servers tidy up
DISK_FULL = "The server's disk is full; work goes on once its operator has made room."


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < LEAST_FREE_BYTES


def lacked_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
