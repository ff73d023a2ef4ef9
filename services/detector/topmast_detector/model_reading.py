"""Reading a model or a library of either polymer, with that polymer's network."""

from topmast_core.chemistry.polymer import FRAME
from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.nucleotide_readings import NucleotideReadings
from topmast_core.tracing.readings import Readings
from topmast_detector.frame_reading import read
from topmast_detector.nucleotide_reading import read_nucleotides
from topmast_detector.pairing import with_partners

_READERS = {"protein": read, "nucleic acid": read_nucleotides}


def read_model(prepared: DensityMap, model: Model) -> Readings:
    """One reading for each residue of a model, in the frame that the model gives it."""
    readings = _READERS[model.polymer_name](prepared, model.atoms[:, FRAME], carefully=True)
    return with_partners(readings, model) if isinstance(readings, NucleotideReadings) else readings


def read_fragments(prepared: DensityMap, fragments: Fragments) -> Readings:
    """One reading for each row of a library, whose frames may be an ångström or so off."""
    reader = _READERS[fragments.polymer_name]
    return reader(prepared, reader(prepared, fragments.atoms[:, FRAME]).backbones, carefully=True)
