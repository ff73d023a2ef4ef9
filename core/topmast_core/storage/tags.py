"""The names under which records are stored. A tag never changes, and is never used again.

To move or rename a class, change its path here. A class that has no tag, such as one of a site's
own service, is stored under its path, and cannot be read once it has moved.
"""

import pkgutil
import re

from topmast_core.record import Record

PATHS = {
    "database": "topmast_assembler.database:Database",
    "database-search": "topmast_assembler.identification:Search",
    "of-polymer": "topmast_core.chemistry.polymer:OfPolymer",
    "density-map": "topmast_core.maps.density:DensityMap",
    "detection": "topmast_core.tracing.readings:Detection",
    "frames": "topmast_core.tracing.readings:Frames",
    "readings": "topmast_core.tracing.readings:Readings",
    "nucleotide-readings": "topmast_core.tracing.nucleotide_readings:NucleotideReadings",
    "fragments": "topmast_core.tracing.fragments:Fragments",
    "model": "topmast_core.structure.model:Model",
    "sequence": "topmast_core.sequences.entities:PolymerEntity",
    "sequences": "topmast_core.sequences.entities:Sequences",
    "shell-correlation": "topmast_core.maps.shells:ShellCorrelation",
    "output-file": "topmast_core.files.source_file:OutputFile",
    "output-files": "topmast_core.files.source_file:OutputFiles",
    "source-file": "topmast_core.files.source_file:SourceFile",
    "atoms": "topmast_core.structure.structure:Atoms",
    "entity": "topmast_core.structure.structure:Entity",
    "link": "topmast_core.structure.structure:Link",
    "residue-metric": "topmast_core.structure.structure:Metric",
    "residues": "topmast_core.structure.structure:Residues",
    "structure": "topmast_core.structure.structure:Structure",
    "survey": "topmast_core.results.survey:Survey",
    "voxel-check": "topmast_core.results.survey:VoxelCheck",
    "symmetry-operator": "topmast_core.structure.operators:Operator",
    "symmetry": "topmast_core.structure.operators:Symmetry",
    "half-maps": "topmast_detector.half_maps:HalfMaps",
    "docked-chain": "topmast_fitter.docking:DockedChain",
    "docking": "topmast_fitter.docking:Docking",
    "poses": "topmast_fitter.poses:Poses",
    "template": "topmast_fitter.templates:Template",
    "templates": "topmast_fitter.templates:Templates",
    "checkpoint": "topmast_orchestrator.checkpoints:Checkpoint",
    "refinement-assessment": "topmast_refiner.ranking_energy:Assessment",
    "installed-refiner": "topmast_refiner.installed:Installed",
    "refined-file": "topmast_refiner.refining_file:RefinedFile",
    "backbone-promise": "topmast_scorer.scores:BackboneWorth",
    "scored-model": "topmast_scorer.scores:ScoredModel",
    "winner": "topmast_scorer.winner:Winner",
    "sequence-check": "topmast_scorer.sequence_check:SequenceCheck",
    "residue-graph": "topmast_tracer.graph:ResidueGraph",
    "dense-points": "topmast_tracer.mainmast.dense_points:DensePoints",
    "shortlist": "topmast_tracer.mainmast.ranking:Shortlist",
    "mainmast-trace": "topmast_tracer.mainmast.size_threading:Trace",
    "dense-tree": "topmast_tracer.mainmast.traces:DenseTree",
    "mainmast-traces": "topmast_tracer.mainmast.traces:Traces",
    "routes": "topmast_tracer.routing:Routes",
    "census": "topmast_tracer.walk:Census",
}
RETIRED: set[str] = set()  # tags whose class is gone; such a record is refused, and made again

_TAGS = {path: tag for tag, path in PATHS.items()}
_OWN_CLASS = re.compile(r"topmast_[a-z]+(\.[a-z]\w*)*:[A-Z]\w*", re.ASCII)


def tag_of(kind: type[Record]) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    return _TAGS.get(path, path)


def class_of(tag: str) -> type[Record]:
    if tag in RETIRED:
        raise ValueError(f"this release no longer has the record {tag}")
    path = PATHS.get(tag, tag)
    found = pkgutil.resolve_name(path) if _OWN_CLASS.fullmatch(path) else None
    if not (isinstance(found, type) and issubclass(found, Record)):
        raise ValueError(f"{tag} is not one of Topmast's records")
    return found
