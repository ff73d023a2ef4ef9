"""From files to templates: alignment, pLDDT and the site's predictor."""

import shlex
import sys
from contextvars import copy_context

import gemmi
import numpy as np
import pytest
from scipy.spatial import KDTree
from support import EXAMPLE

from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.source_file import SourceFile
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.stage import listening, owner
from topmast_core.structure.reading import import_model
from topmast_core.structure.writing import to_gemmi
from topmast_fitter.gathering import gather_templates
from topmast_fitter.plddt import read_plddt


class Notices(list):
    notice = list.append


@pytest.fixture(autouse=True)
def notices(monkeypatch):
    monkeypatch.delenv("TOPMAST_PREDICTOR", raising=False)
    with listening(heard := Notices(["start"])):
        yield heard


def only(letters):
    return Sequences(entities=(PolymerEntity(name="query", letters=letters),))


def test_numbering_and_tags_do_not_matter(reference, imported):
    def renumber(structure):
        for residue in structure[0][0]:
            residue.seqid = gemmi.SeqId(residue.seqid.num + 700, " ")

    tagged = only("MHHHHHH" + reference.entities[0].letters[5:])
    (template,) = gather_templates(tagged, [imported(reference, renumber)]).templates
    assert template.position[-1] == len(tagged.entities[0].letters) - 1
    assert np.allclose(template.anchors, reference.anchors[template.position - 2], atol=0.01)


def test_a_homologue_is_aligned_across_an_insertion(reference, imported):
    letters, middle = list(reference.entities[0].letters), len(reference.codes) // 2
    letters[::3] = np.random.default_rng(0).choice(list(LETTERS), len(letters[::3]))
    homologue = only("".join([*letters[:middle], "GGSGGS", *letters[middle:]]))
    (template,) = gather_templates(homologue, [imported(reference)]).templates
    rows = KDTree(reference.anchors).query(template.anchors)[1]
    assert len(rows) > 0.85 * len(letters)
    assert np.mean(template.position == rows + 6 * (rows >= middle)) > 0.93
    assert 0.6 < template.identity < 0.8


def test_an_unrelated_file_is_set_aside(reference, imported, notices):
    shuffled = "".join(np.random.default_rng(0).permutation(list(reference.entities[0].letters)))
    assert not gather_templates(only(shuffled), [imported(reference)]).templates
    assert "set aside" in notices[-1]


def test_copies_of_a_chain_are_one_template(reference, sequences, imported, moved):
    files = [imported(moved(reference, seed)) for seed in range(3)]
    assert len(gather_templates(sequences, files).templates) == 1


def test_a_trace_without_backbone_is_refused(reference, sequences, imported):
    atoms = np.where(np.arange(14)[:, None] == 1, reference.atoms, np.nan)
    with pytest.raises(InputError, match=r"model 0\.pdb has no residue with all of"):
        gather_templates(sequences, [imported(reference.replace(atoms=atoms))])


@pytest.fixture
def burial(reference):
    """(residues, 14) from 0 at the surface to 1 in the core."""
    counts = KDTree(reference.anchors).query_ball_point(reference.anchors, 12, return_length=True)
    return np.tile((counts - counts.min()) / np.ptp(counts), (14, 1)).T


@pytest.mark.parametrize(("scale", "along_side_chain"), [(1, 0), (0.01, 0), (1, -1)])
def test_plddt_is_read_on_either_scale(reference, imported, burial, scale, along_side_chain):
    plddt = 35 + 60 * burial + along_side_chain * np.arange(14)
    read = read_plddt(imported(reference.replace(b_factors=scale * plddt)))
    assert np.allclose(read, plddt[:, 1], atol=0.6)


def test_b_factors_are_not_plddt(reference, imported, burial):
    for column in [
        90 - 60 * burial,
        40 + 10 * burial + 2 * np.arange(14),
        0 * burial,
        200 * burial,
    ]:
        assert read_plddt(imported(reference.replace(b_factors=column))) is None


def test_an_experimental_entry_has_no_plddt(reference, imported, burial, tmp_path):
    structure = to_gemmi(imported(reference.replace(b_factors=35 + 60 * burial)))
    structure.info["_exptl.method"] = "ELECTRON MICROSCOPY"
    structure.make_mmcif_document().write_file(str(tmp_path / "entry.cif"))
    assert read_plddt(import_model(SourceFile.at(tmp_path / "entry.cif"))) is None


@pytest.fixture
def predictor(tmp_path, monkeypatch):
    """Names a mock predictor that logs its input and then runs `code`. Returns the log's path."""

    def install(code):
        log = tmp_path / "calls.log"
        script = f"import shutil, sys; open({str(log)!r}, 'a').write(open(sys.argv[1]).read());"
        command = shlex.join([sys.executable, "-c", script + code, "{fasta}", "{out}"])
        monkeypatch.setenv("TOPMAST_PREDICTOR", command)
        monkeypatch.setenv("TOPMAST_PREDICTOR_CACHE", str(tmp_path / "cache"))
        return log

    return install


COPY_REFERENCE = f"shutil.copy({str(EXAMPLE / 'reference.cif')!r}, sys.argv[2])"


def test_the_predictor_runs_once_and_sees_only_the_sequence(reference, predictor):
    log, letters = predictor(COPY_REFERENCE), reference.entities[0].letters
    sequences = Sequences(entities=(PolymerEntity(name="a $(name) with {out}", letters=letters),))
    for _ in range(2):
        assert len(gather_templates(sequences, []).templates) == 1
    assert log.read_text() == f">A|protein\n{letters}\n"


def test_one_owners_predictions_are_not_anothers(sequences, predictor):
    def gather_as(name):
        owner.set(name)
        gather_templates(sequences, [])

    log = predictor(COPY_REFERENCE)
    for name in ("first", "second", "first"):
        copy_context().run(gather_as, name)
    assert log.read_text().count(">") == 2


def test_the_predictor_is_not_asked_for_what_a_file_has(reference, sequences, imported, predictor):
    log = predictor(COPY_REFERENCE)
    assert gather_templates(sequences, [imported(reference)]).templates
    assert not log.exists()


@pytest.mark.parametrize(("code", "cause"), [("sys.exit(3)", "status 3"), ("pass", "no model")])
def test_a_failing_predictor_is_a_notice(sequences, predictor, notices, tmp_path, code, cause):
    predictor(code)
    assert not gather_templates(sequences, []).templates
    assert cause in notices[-1]
    assert not list((tmp_path / "cache").glob("*/*"))


def test_a_predictor_without_placeholders_is_an_error(sequences, monkeypatch):
    monkeypatch.setenv("TOPMAST_PREDICTOR", "predict")
    with pytest.raises(TopmastError, match="TOPMAST_PREDICTOR"):
        gather_templates(sequences, [])
