"""EMDB and the AlphaFold database, as a local web server that is laid out like them."""

import json
import shutil
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gemmi
import numpy as np
import pytest
from support import EXAMPLE, read_model
from workflow.common import build, example_letters

from topmast import archives
from topmast.sources import gather
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.source_file import SourceFile
from topmast_core.sequences.entities import read_sequences
from topmast_core.structure.reading import import_model
from topmast_fitter.gathering import gather_templates

HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<emd emdb_id="EMD-0123"><sample><macromolecule_list>{}
<rna macromolecule_id="2"><name>guide</name><sequence><string>GUUC</string></sequence></rna>
</macromolecule_list></sample></emd>"""
PROTEIN = """<protein_or_peptide macromolecule_id="1"><name>Simulated &amp; small</name>
<sequence><string>{}</string></sequence></protein_or_peptide>"""


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, target):
        target.write(source.read(2000 if "9999" in self.path else -1))  # a dropped connection


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Puts a file on the server, and gives its address."""
    handler = partial(Handler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TOPMAST_EMDB_URL", address)
        monkeypatch.setenv("TOPMAST_ALPHAFOLD_URL", f"{address}/")
        monkeypatch.setenv("TOPMAST_DOWNLOADS", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")

        def put(name, content):
            (path := tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return f"{address}/{name}"

        yield put
        server.shutdown()


def test_a_build_from_an_emdb_id_and_an_accession(site, example, tmp_path):
    letters = example_letters()
    site("EMD-0123/map/emd_0123.map.gz", example[0].read_bytes())
    written = f"(UNK)(MSE){letters[:50]}\n {letters[50:]}"
    site("EMD-0123/header/emd-0123-v30.xml", HEADER.format(PROTEIN.format(written)))
    model = site("files/AF-P12345-F1-model_v6.cif", (EXAMPLE / "reference.cif").read_bytes())
    entries = {"P12345-2": f"{model}.isoform", "P12345": model}
    answer = [{"uniprotAccession": name, "cifUrl": url} for name, url in entries.items()]
    site("api/prediction/P12345", json.dumps(answer))

    result = build("emd-0123", None, tmp_path / "out", predicted=["P12345"])
    protein = result.proteins[0]
    assert (protein.name, protein.sequence) == ("Simulated & small", f"XM{letters}")
    assert "fitter.match_fragments" in result.seconds
    assert "map_around_model.mrc" in result.files
    shutil.rmtree(tmp_path / "site")
    assert archives.emdb_map("0123").read_bytes() == example[0].read_bytes()


def test_an_emdb_id_may_have_six_digits(site, example):
    site("EMD-123456/map/emd_123456.map.gz", example[0].read_bytes())
    files = gather({"map": Path("EMD-123456")}, None, lambda event: None)
    assert files["map"].path.read_bytes() == example[0].read_bytes()


def test_every_fragment_of_a_polyprotein_is_taken_but_no_isoform(site, example, truth):
    answer = [{"uniprotAccession": "P0DTD1-2", "cifUrl": site("isoform.cif", "not asked for")}]
    for number in range(28):
        structure = gemmi.read_structure(str(EXAMPLE / "reference.cif"))
        first = 45 if number == 27 else 0
        del structure[0][0][first + 45 :], structure[0][0][:first]
        url = site(f"files/{number}.cif", structure.make_mmcif_block().as_string())
        answer.append({"uniprotAccession": "P0DTD1", "cifUrl": url})
    site("api/prediction/P0DTD1", json.dumps(answer))

    [file] = gather({"predicted/0": Path("P0DTD1")}, None, lambda event: None).values()
    model = read_model(file.path)
    assert np.bincount(model.chain).tolist() == [45] * 28
    assert np.array_equal(model.b_factors[-45:], truth.b_factors[45:90])
    found = gather_templates(read_sequences(SourceFile.at(example[1])), [import_model(file)])
    assert len({int(n) for template in found.templates for n in template.position}) == 90


def test_an_entry_with_no_sequence(site):
    site("EMD-0123/header/emd-0123-v30.xml", HEADER.format(PROTEIN.format("")).replace("GUUC", ""))
    assert archives.emdb_sequences("0123") is None


def test_an_entrys_rna_and_dna_are_taken(site):
    dna = "<dna><name>t</name><sequence><string>(DG)(DA)(DT)(5CM)(XYZ)</string></sequence></dna>"
    site("EMD-0123/header/emd-0123-v30.xml", HEADER.format(dna))
    file = SourceFile.at(archives.emdb_sequences("0123"))
    strands = read_sequences(file, polymer="nucleic acid").entities
    assert [(each.letters, each.deoxy) for each in strands] == [("GUUC", False), ("GATCN", True)]


def test_a_site_that_is_down_is_named_in_one_sentence(site, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TOPMAST_EMDB_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(TopmastError, match=r"fetched: \[Errno \d+\] Connection refused\.$"):
            archives.emdb_map("0123")


def test_failures_name_their_cause_and_leave_nothing_in_the_cache(site, example, tmp_path):
    with pytest.raises(InputError, match="EMDB has no EMD-4321"):
        build("EMD-4321", None, tmp_path / "out")
    with pytest.raises(InputError, match="no model of Q99998"):
        build(*example, tmp_path / "out", predicted=["Q99998"])
    site("EMD-9999/map/emd_9999.map.gz", example[0].read_bytes())
    with pytest.raises(TopmastError, match="cut short"):
        archives.emdb_map("9999")
    site("EMD-1111/header/emd-1111-v30.xml", "<html>Please log in</html>")
    with pytest.raises(TopmastError, match="not understood"):
        archives.emdb_sequences("1111")
    answer = [{"uniprotAccession": "P12345", "cifUrl": (EXAMPLE / "reference.cif").as_uri()}]
    site("api/prediction/P12345", json.dumps(answer))
    with pytest.raises(TopmastError, match="not a web address"):
        archives.alphafold_model("P12345")
    assert not [path for path in (tmp_path / "downloads").rglob("*") if path.is_file()]
