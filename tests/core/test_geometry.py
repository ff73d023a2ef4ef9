import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.best_runs import best_rows
from topmast_core.algorithms.geometry import IDEAL_CB, superpose, to_map_frame, to_residue_frame
from topmast_core.algorithms.grouping import runs
from topmast_core.algorithms.mean_shift import mean_shift, merge_points
from topmast_core.maps.density import DensityMap
from topmast_core.maps.gaussians import add_gaussians

rngs = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@given(rngs)
def test_superposition_recovers_a_rigid_motion(rng):
    points = rng.normal(0, 10, (8, 3))
    moved = Rotation.random(rng=rng).apply(points) + rng.normal(0, 50, 3)
    rotation, shift = superpose(points, moved)
    np.testing.assert_allclose(points @ rotation + shift, moved, atol=1e-8)
    assert np.linalg.det(superpose(points, -moved)[0]) > 0


@given(rngs)
def test_residue_frames_invert(rng):
    backbones, points = rng.normal(size=(5, 3, 3)), rng.normal(size=(5, 4, 3))
    np.testing.assert_allclose(to_map_frame(to_residue_frame(points, backbones), backbones), points)


def test_the_ideal_cb_is_that_of_an_l_amino_acid(truth):
    misses = to_map_frame(IDEAL_CB[None], truth.atoms[:, :3])[:, 0] - truth.atoms[:, 4]
    assert np.nanmean(np.linalg.norm(misses, axis=1)) < 0.15


@given(rngs)
def test_resampling_leaves_a_peak_where_it_was(rng):
    voxel, origin = rng.uniform(0.5, 1.6, 3), rng.normal(0, 100, 3)
    peak = origin + 14 + rng.uniform(-2, 2, 3)
    points = np.moveaxis(np.indices(np.ceil(28 / voxel).astype(int)), 0, -1) * voxel + origin
    values = np.exp(-((points - peak) ** 2).sum(-1) / 12)
    resampled = DensityMap(values=values, origin=origin, voxel_size=voxel).resampled(1.0)
    weights = resampled.values.ravel()
    centre = np.indices(resampled.values.shape).reshape(3, -1) @ weights / weights.sum()
    np.testing.assert_allclose(resampled.to_points(centre), peak, atol=0.03)


@given(rngs)
def test_mean_shift_climbs_to_the_peak(rng):
    grid, peak = np.zeros((16, 16, 16), np.float32), rng.uniform(6, 9, (1, 3))
    add_gaussians(grid, peak, np.ones(1), np.full(1, 1.3))
    ends, _ = mean_shift(grid, peak + rng.uniform(-1.5, 1.5, (4, 3)), 1.0, 50)
    np.testing.assert_allclose(ends, np.repeat(peak, 4, axis=0), atol=0.1)


@given(rngs)
def test_merged_points_are_apart_and_stand_for_lower_ones_nearby(rng):
    points, heights = rng.uniform(0, 6, (60, 3)), rng.random(60)
    keeper = merge_points(points, heights, 1.5)
    assert distance.pdist(points[np.unique(keeper)]).min() > 1.5
    assert (np.linalg.norm(points - points[keeper], axis=1) <= 1.5).all()
    assert (heights[keeper] >= heights).all()


@given(rngs)
def test_best_rows_agrees_with_trying_everything(rng):
    scores, starts = rng.normal(0.3, 2, 8).astype(np.float32), np.arange(8) % 5 == 0

    def total(kept):
        return scores[kept].sum() - 1.5 * (kept & (starts | ~np.roll(kept, 1))).sum()

    best = max(total(np.array(kept)) for kept in itertools.product([False, True], repeat=8))
    assert np.isclose(total(best_rows(starts, scores, 0 * scores, 1.5)), best, atol=1e-5)


def test_runs_follow_joins_and_open_rings():
    found = runs(6, np.array([[2, 0], [3, 4], [4, 5], [5, 3]]))
    assert [run.tolist() for run in found] == [[1], [2, 0], [3, 4, 5]]
