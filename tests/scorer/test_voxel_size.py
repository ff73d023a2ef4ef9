import numpy as np
import pytest
from scipy import fft
from workflow.common import build

from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import read_map, write_map


def test_helices_cut_off_at_5_angstrom_do_not_look_too_long(shared, tmp_path):
    case = shared / "maps" / "20026_apoferritin"
    sharp = read_map(SourceFile.at(case / "map.mrc.gz"))
    axes = np.ix_(*map(fft.fftfreq, sharp.values.shape, sharp.voxel_size))
    passed = sum(axis**2 for axis in axes) <= 1 / 5**2
    blurred = sharp.replace(values=fft.ifftn(fft.fftn(sharp.values) * passed).real)
    write_map(blurred, tmp_path / "map.mrc")
    result = build(tmp_path / "map.mrc", case / "sequence.fasta", tmp_path / "out")
    assert result.models[0].residues > 150 and result.voxel_size.suggested is None


def test_the_strands_of_a_fibril_do_not_look_too_short(shared, tmp_path):
    case = shared / "simulated" / "amyloid"
    result = build(case / "map.mrc.gz", case / "sequence.fasta", tmp_path)
    assert result.models[0].residues > 200 and result.voxel_size.suggested is None


@pytest.mark.parametrize("stated", [0.98, 1.02])
def test_an_error_of_two_percent_is_found_in_a_clear_map(shared, tmp_path, stated):
    case = shared / "maps" / "6272_vp6"
    result = build(case / "map.mrc.gz", case / "sequence.fasta", tmp_path, voxel_size=stated)
    assert result.voxel_size.suggested == pytest.approx(1, abs=0.007)
