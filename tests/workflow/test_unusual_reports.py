"""Reports with no sequence, and of great size. Both are made up by tiling the example."""

from workflow.browser import chromium
from workflow.made_up import tiled, write_report
from workflow.viewer import residues, share_in_density


def test_guessed_sequences_are_saved_at_once_and_nothing_is_called_confident(built, tmp_path):
    result, structure = tiled(built, (3, 1, 1), tmp_path / "map.mrc")
    result.sequence_match = None
    for protein in result.proteins:
        protein.given = False
    with chromium() as page:
        page.open(write_report(tmp_path / "a.html", result, structure, tmp_path / "map.mrc"))
        lines = page.save("[download='guessed.fasta']", "guessed.fasta").decode().splitlines()
        text, advice = page.text("main"), page.text("#advice")
    assert [line.split()[0] for line in lines[::2]] == [">chain_A", ">chain_B", ">chain_C"]
    assert lines[1::2] == [protein.sequence for protein in result.proteins]
    assert "--database" in advice
    assert "DAQ" not in text and "confident" not in text.lower().replace("model_confident", "")


def test_one_of_ribosome_size_is_small_and_opens(built, tmp_path):
    result, structure = tiled(built, (6, 6, 6), tmp_path / "map.mrc")
    assert result.models[0].residues > 20_000
    path = write_report(tmp_path / "a.html", result, structure, tmp_path / "map.mrc")
    assert path.stat().st_size < 25e6
    last = result.proteins[-1].chains[0].name
    with chromium() as page:
        page.open(path)
        page.run(f"goTo('{last} 40-50')")
        page.settle()
        assert residues(page, "own") == [(last, number) for number in range(40, 51)]
        assert share_in_density(page, "own", "mesh") > 0.6
        assert not page.errors()
