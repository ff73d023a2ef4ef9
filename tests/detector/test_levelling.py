import numpy as np
import pytest
from scipy import ndimage, special
from scipy.spatial import KDTree
from workflow.common import build, cas, example_map

from topmast_core.files.source_file import SourceFile
from topmast_core.maps.levelling import levelled
from topmast_core.maps.mrc import write_map
from topmast_detector.solvent import load_map
from topmast_detector.training.simulator import add_detergent, image, simulate_noise


@pytest.fixture(scope="module")
def even():
    density = example_map()
    return density.replace(values=density.values - np.median(density.values))


@pytest.fixture(scope="module")
def places(even, truth):
    """(x, y, z, 3) Å from the protein's centre."""
    return even.to_points(np.moveaxis(np.indices(even.values.shape), 0, -1)) - truth.anchors.mean(0)


def times(density, factors):
    return density.replace(values=density.values * factors)


def faded(places):
    """Ten times weaker on one side of a curved and soft border."""
    return 1 - 0.9 * special.expit(np.linalg.norm(places - [0, 30, 0], axis=-1) - 31)


def with_label(density, places, truth):
    furthest = max(truth.anchors - truth.anchors.mean(0), key=np.linalg.norm)
    centre = furthest * (1 + 12 / np.linalg.norm(furthest))
    ball = special.expit((7 - np.linalg.norm(places - centre, axis=-1)) / 0.7)
    return density.replace(values=density.values + 15 * density.at(truth.anchors).mean() * ball)


def test_an_even_map_is_left_as_it_is(even, truth):
    np.testing.assert_allclose(levelled(even).at(truth.anchors), even.at(truth.anchors), rtol=0.01)


@pytest.mark.parametrize("normal", [(1, 0, 0), (0, 0, -1), (0.5, -0.7, 0.5)])
@pytest.mark.parametrize("jump", [4, 10])
def test_a_flat_seam_is_undone_to_the_voxel(even, places, normal, jump):
    joined = levelled(times(even, np.where(places @ normal > 0, 1 / jump, 1)))
    assert np.abs(joined.values - even.values).mean() < 0.08 * np.abs(even.values).mean()


def test_a_weak_part_of_any_shape_is_turned_up(even, places, truth):
    uneven = times(even, faded(places))
    before, after = (
        m.at(truth.anchors) / even.at(truth.anchors) for m in (uneven, levelled(uneven))
    )
    assert (before < 0.2).mean() > 0.3
    assert ((after > 0.5) & (after < 2)).mean() > 0.9


def test_a_label_is_dimmed_and_the_protein_is_not(even, places, truth):
    labelled = with_label(even, places, truth)
    dimmed = levelled(labelled)
    assert (
        labelled.values.max() > 5 * even.values.max()
        and dimmed.values.max() < 1.5 * even.values.max()
    )
    assert np.median(dimmed.at(truth.anchors) / even.at(truth.anchors)) == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["noise", "clipped noise", "detergent"])
def test_what_is_not_protein_is_not_turned_up(even, truth, kind, seed):
    rng, side = np.random.default_rng(seed), 96
    if kind == "detergent":
        add_detergent(signal := np.zeros((side,) * 3, np.float32), rng)
        other = image(signal, 3.5, rng)
    else:
        other = simulate_noise(side, rng).clip(0 if kind == "clipped noise" else None)
    values = 0.2 * even.at(truth.anchors).mean() * other / np.quantile(other, 0.999)
    protein = np.zeros(values.shape, bool)
    protein[tuple(even.to_voxels(truth.points).astype(int).T)] = True
    protein = ndimage.binary_dilation(protein, iterations=3)
    values[protein] = even.values[np.nonzero(protein)]
    gained = np.abs(levelled(even.replace(values=values)).values) > 1.5 * np.abs(values)
    assert gained.mean() < 0.01


def test_a_weak_molecule_far_from_a_strong_one_is_not_cropped_away(even, truth, tmp_path):
    solvent = np.zeros((40, *even.values.shape[1:]))
    both = np.concatenate([even.values, solvent, even.values / 10])
    write_map(even.replace(values=both), tmp_path / "both.mrc")
    shift = (len(even.values) + len(solvent)) * even.voxel_size * [1, 0, 0]
    loaded = load_map(SourceFile.at(tmp_path / "both.mrc"))
    np.testing.assert_allclose(
        loaded.at(truth.anchors + shift), even.at(truth.anchors) / 10, atol=1e-4
    )


def test_a_faded_and_labelled_map_is_built_and_refined(even, places, truth, example, tmp_path):
    write_map(with_label(times(even, faded(places)), places, truth), tmp_path / "map.mrc")
    build(tmp_path / "map.mrc", example[1], tmp_path / "out", refiner="built-in")
    misses = KDTree(cas(tmp_path / "out" / "model.cif")).query(truth.anchors)[0]
    assert (misses < 1).mean() > 0.9
