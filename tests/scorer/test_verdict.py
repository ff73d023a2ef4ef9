import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ideal import oligomer, readings_of
from scipy.spatial.transform import Rotation

from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import model_density
from topmast_core.results.result import Completeness
from topmast_core.structure.operators import Symmetry
from topmast_scorer.completeness import completeness
from topmast_scorer.confidence import NAMED, confidences
from topmast_scorer.scores import ScoredModel
from topmast_scorer.verdict import sequence_match, verdict

WHOLE = Completeness(sequences=1, density=1)


def judged(model, readings):
    confidence = confidences(model, readings)
    return ScoredModel(
        label="", model=model, daq=confidence.right, dot=0, confidence=confidence.right,
        backbone_confidence=confidence.backbone, likeliest=model.codes,
        symmetry=Symmetry(kind="none"), sequence=confidence.sequence,
    )  # fmt: skip


@given(seed=st.integers(0, 10**6), sureness=st.floats(2, 6))
def test_no_name_of_a_shuffled_sequence_is_confident(truth, seed, sureness):
    shuffled = truth.replace(codes=np.random.default_rng(seed).permutation(truth.codes))
    scored = judged(shuffled, readings_of(truth, sureness))
    assert scored.confidence.max() < NAMED and verdict([scored], WHOLE) == "unreliable"


def test_a_map_that_shows_no_side_chains_neither_confirms_nor_refutes(truth):
    scored = judged(truth, readings_of(truth, sureness=0.1))
    assert sequence_match([scored]) == "unconfirmed" and not scored.refuted
    assert verdict([scored], WHOLE) == "unreliable"


def test_of_two_chains_only_the_relative_is_called_one(truth):
    dimer = oligomer(truth, Rotation.create_group("C2"), 40)
    rng, seen = np.random.default_rng(0), dimer.codes.copy()
    changed = (dimer.chain == 1) & (rng.random(len(seen)) < 0.5)
    seen[changed] = (seen[changed] + rng.integers(1, 20, changed.sum())) % 20
    scored = judged(dimer, readings_of(dimer.replace(codes=seen), 10))
    first, second = scored.sequence.identity[[0, -1]]
    assert np.isnan(first) and second == pytest.approx(0.5, abs=0.1)
    assert scored.confidence[changed].max() < 0.5 and sequence_match([scored]) == "relative"


def test_a_right_model_of_half_the_density_is_only_partly_reliable(truth):
    dimer = oligomer(truth, Rotation.create_group("C2"), 25)
    box = DensityMap(values=np.zeros((100,) * 3), origin=np.full(3, -50), voxel_size=np.ones(3))
    density, half = model_density(dimer, box, 3), dimer.select("residues", dimer.chain == 0)
    shares = [completeness(density, [model], [], []) for model in (dimer, half)]
    assert [share.density for share in shares] == pytest.approx([1, 0.5], abs=0.03)
    verdicts = [verdict([judged(truth, readings_of(truth))], share) for share in shares]
    assert verdicts == ["reliable", "partly reliable"]
