import shutil
import tarfile
from pathlib import Path

import pytest
from support import EXAMPLE

from topmast_core.execution.threads import limit_threads


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """Gives a fresh copy of one of the fixtures, beside the inputs that it was made from."""

    def unpacked(name):
        folder = tmp_path_factory.mktemp(name)
        shutil.copytree(EXAMPLE, folder / "inputs")
        with tarfile.open(Path(__file__).parent / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder / name

    return unpacked


@pytest.fixture(autouse=True, scope="module")
def threads_as_before():
    yield
    limit_threads(None)
