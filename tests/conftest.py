from pathlib import Path

import pytest
from hypothesis import settings
from support import EXAMPLE, SHARED, read_model

import topmast
from topmast_core.execution.threads import limit_threads

limit_threads(None)  # as every command does, before torch is loaded
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def example() -> tuple[Path, Path]:
    """The simulated example's map and FASTA."""
    return EXAMPLE / "map.mrc.gz", EXAMPLE / "sequence.fasta"


@pytest.fixture(scope="session")
def shared() -> Path:
    if not (SHARED / "maps").is_dir():
        pytest.skip("the benchmark data is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def truth():
    """The model that the example was simulated from."""
    return read_model(EXAMPLE / "reference.cif")


@pytest.fixture(scope="session")
def example_result(example, tmp_path_factory) -> Path:
    """The folder of a default build of the example."""
    folder = tmp_path_factory.mktemp("example")
    topmast.build(*example, folder)
    return folder
