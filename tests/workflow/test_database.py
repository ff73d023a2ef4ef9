import json

import numpy as np
import pytest
from workflow.common import build, covered, example_letters

from topmast_core.chemistry.amino_acids import FREQUENCIES, LETTERS


@pytest.fixture
def search(example, tmp_path):
    """Builds with some proteins among random ones and shuffles of the true one."""
    rng, true = np.random.default_rng(0), list(example_letters())
    decoys = [rng.choice(list(LETTERS), 300, p=FREQUENCIES / FREQUENCIES.sum()) for _ in range(300)]
    decoys += [rng.permutation(true) for _ in range(100)]

    def run(proteins, fasta=None):
        records = {f"decoy {n}": "".join(letters) for n, letters in enumerate(decoys)} | proteins
        (tmp_path / "all.fasta").write_text("".join(f">{n}\n{s}\n" for n, s in records.items()))
        result = build(example[0], fasta, tmp_path / "out", database=tmp_path / "all.fasta")
        hits = json.loads((tmp_path / "out" / "hits.json").read_text())["hits"]
        return [protein.name for protein in result.proteins if protein.given], hits

    return run


def test_the_true_protein_is_found_and_built_but_not_its_isoform(search, tmp_path, hostile_name):
    true = example_letters()
    isoform = "".join("W" if n % 9 == 4 else letter for n, letter in enumerate(true))
    names, hits = search({"isoform": isoform, hostile_name: f"MSEEDKQPLN{true}"})
    assert names == [hostile_name]
    assert [(hit["name"], hit["accepted"]) for hit in hits[:2]] == [
        (hostile_name, True), ("isoform", False)
    ]  # fmt: skip
    assert hits[0]["e_value"] < 1e-6
    assert covered(tmp_path / "out" / "model.cif") > 0.85
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Database search" in page and "<img src=x" not in page


def test_nothing_is_accepted_if_it_is_not_there(search, tmp_path):
    true = example_letters()
    # Each has six residues of the true protein, which are no evidence however often they recur.
    names, hits = search({f"repeat {n}": f"{true[n : n + 6]}GSEDPKG" * 30 for n in range(0, 90, 3)})
    assert not names and not any(hit["accepted"] for hit in hits)
    assert "the letters are guesses" in (tmp_path / "out" / "report.html").read_text()


def test_a_given_protein_is_not_found_again_under_another_name(search, example):
    names, _ = search({"tagged": f"MHHHHHH{example_letters()}"}, example[1])
    assert len(names) == 1 and names != ["tagged"]
