import pytest
from workflow.common import build, example_letters

from topmast_core.execution.threads import limit_threads


@pytest.fixture(scope="session")
def hostile_name():
    return '=</script><img src=x onerror="window.ran=1">{{ 7*7 }}\'; rm # _loop Å'


@pytest.fixture(scope="session")
def built(tmp_path_factory, example, hostile_name):
    """The folder of a build of the simulated example, with awkward names throughout."""
    folder = tmp_path_factory.mktemp("données d'été")
    (folder / "ma carte.map.gz").write_bytes(example[0].read_bytes())
    (folder / "a.fasta").write_text(f">{hostile_name}\n{example_letters()}\n")
    build(folder / "ma carte.map.gz", folder / "a.fasta", folder / "le modèle")
    return folder / "le modèle"


@pytest.fixture(scope="session")
def model(built):
    """Its atoms, as text."""
    return (built / "model.pdb").read_text()


@pytest.fixture(autouse=True, scope="module")
def threads_as_before():
    yield
    limit_threads(None)
