"""`topmast refine`: anyone's model, refined in place in its own file's terms."""

from typing import Any

import gemmi
import numpy as np
from scipy.spatial import KDTree

from topmast_core.amino_acids import ATOM_NAMES, CB, NAMES
from topmast_core.density import DensityMap
from topmast_core.errors import InputError
from topmast_core.geometry import superpose
from topmast_core.imported_model import LONGEST_STEP, ImportedModel, is_in_protein
from topmast_core.model import Model
from topmast_core.model_density import map_model_correlation
from topmast_core.modelcif import add_sequence_scheme, copy_confidence
from topmast_core.record import Record
from topmast_core.refinement_result import ModelQuality, RefineResult
from topmast_core.source_file import OutputFile, OutputFiles
from topmast_core.stage import give_notice
from topmast_core.stereochemistry import summarise_geometry
from topmast_core.structure.reading import from_gemmi
from topmast_core.structure.structure import Structure
from topmast_refiner.obstacles import Obstacles
from topmast_refiner.parts import in_parts
from topmast_refiner.rounds import complete, run_rounds
from topmast_refiner.stretches import to_gemmi
from topmast_refiner.target import RESOLUTIONS

BOND_TOLERANCE = 0.4  # Å over two covalent radii
LEAST_CORRELATION = 0.15  # at low resolution, of a model that lies in its map
POOR_CORRELATION = 0.5  # after refinement


class RefinedFile(Record):
    mmcif: OutputFile
    resolution: float
    held: int
    before: ModelQuality
    after: ModelQuality


def refine_file(
    density: DensityMap, imported: ImportedModel, *, resolution: float | None = None
) -> RefinedFile:
    """No residue is added, dropped or renamed, and all that is not protein stays where it is."""
    structure, start = _single_conformer(imported), _broken_at_tears(imported.model)
    residues = [r for chain in structure[0] for r in chain if is_in_protein(r)]
    held, others = _held_and_others(structure, residues, start)
    obstacles = Obstacles(atoms=others)
    # The file's B column may hold pLDDT.
    model = complete(start, obstacles, held).replace(b_factors=np.zeros_like(start.b_factors))
    coarse = density.resampled(RESOLUTIONS[1] / 2)
    if map_model_correlation(coarse, model, RESOLUTIONS[1]) < LEAST_CORRELATION:
        raise InputError(f"{imported.name} does not lie in the map; place it with topmast fit.")
    if held.any():
        give_notice(f"{held.sum()} residues are modified or bound to a ligand, and were not moved.")

    resolutions = []

    def refine_part(rows: np.ndarray, near: Obstacles) -> Model:
        part = model.select("residues", rows)
        part, reached = run_rounds(density, part, near, resolution, held=held[rows])
        resolutions.append(reached)
        return part

    model = in_parts(model, obstacles, refine_part)
    refined = [
        residue
        for chain in to_gemmi(model.replace(number=imported.model.number))[0]
        for residue in chain
    ]
    for residue, new, stays in zip(residues, refined, held, strict=True):
        _rewrite(residue, new, stays)

    reached = round(float(np.median(resolutions)), 2)
    before = _quality(density, start, imported.whole(), reached)
    after = _quality(density, model, from_gemmi(structure, imported.name), reached)
    if after.correlation < POOR_CORRELATION:
        give_notice(f"{imported.name} fits the map poorly; topmast fit may place it better.")
    return RefinedFile(
        mmcif=OutputFile.of_text("model.cif", _as_mmcif(structure, imported)),
        resolution=reached,
        held=held.sum(),
        before=before,
        after=after,
    )


def publish(refined: RefinedFile, *, provenance: dict[str, Any]) -> OutputFiles:
    figures = refined.model_dump(exclude={"mmcif"})
    result = RefineResult(**provenance, **figures, files=[refined.mmcif.name])
    return OutputFiles(files=(refined.mmcif, result.as_file()))


def _as_mmcif(structure: gemmi.Structure, imported: ImportedModel) -> str:
    document = structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True))
    add_sequence_scheme(document[0], structure)
    copy_confidence(gemmi.cif.read_string(imported.mmcif.tobytes())[0], document[0])
    return document.as_string()


def _quality(
    density: DensityMap, model: Model, whole: Structure, resolution: float
) -> ModelQuality:
    correlation = round(map_model_correlation(density, model, resolution), 3)
    return ModelQuality(correlation=correlation, **summarise_geometry(model, whole).model_dump())


def _single_conformer(imported: ImportedModel) -> gemmi.Structure:
    structure = imported.structure()
    count = structure[0].count_atom_sites()
    structure.remove_alternative_conformations()
    structure.remove_hydrogens()
    if structure[0].count_atom_sites() < count:
        give_notice("Hydrogens and alternative conformations are left out of the refined model.")
    return structure


def _broken_at_tears(model: Model) -> Model:
    """Renumbered so that residues which the file left apart are not pulled together."""
    apart = np.linalg.norm(np.diff(model.cas, axis=0), axis=1) > LONGEST_STEP + 1
    return model.replace(number=model.number + np.cumsum(np.append(False, apart)))


def _held_and_others(
    structure: gemmi.Structure, residues: list[gemmi.Residue], model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """(residues,) those that must not move, and (n, 3) Å all the atoms that are not the model's.

    There are no restraints for modified residues, or for bonds to ligands and metals.
    """
    held = np.array([residue.name not in NAMES for residue in residues])
    others = [
        (atom, _may_bind(residue))
        for chain in structure[0]
        for residue in chain
        if not is_in_protein(residue)
        for atom in residue
    ]
    for row in np.flatnonzero(held):
        names = ATOM_NAMES[model.codes[row]]
        others += [(atom, False) for atom in residues[row] if atom.name not in (*names, "SE")]
    points = np.reshape([atom.pos.tolist() for atom, _ in others], (-1, 3))
    rows, slots = np.nonzero(model.present)
    near = KDTree(model.atoms[rows, slots]).sparse_distance_matrix(
        KDTree(points), 3.2, output_type="ndarray"
    )
    for own, other, length in near:
        element = gemmi.Element(ATOM_NAMES[model.codes[rows[own]]][slots[own]][0])
        atom, may_bind = others[other]
        bonded = length < element.covalent_r + atom.element.covalent_r + BOND_TOLERANCE
        held[rows[own]] |= bonded and may_bind
    return held & ~np.isnan(model.atoms[:, :CB]).any(axis=(1, 2)), points


def _may_bind(residue: gemmi.Residue) -> bool:
    """Touching water or a nucleic acid is a clash, not a bond."""
    return not (residue.is_water() or gemmi.find_tabulated_residue(residue.name).is_nucleic_acid())


def _rewrite(residue: gemmi.Residue, refined: gemmi.Residue, held: bool) -> None:
    """Give a residue of the file its refined atoms, or if it was held their B factors."""
    if held:
        for atom in residue:
            atom.b_iso = refined[atom.name if atom.name in refined else "CA"][0].b_iso
        return
    if all(name in residue for name in ("CA", "C", "O", "OXT")):
        old, new = (
            np.array([own[name][0].pos.tolist() for name in ("CA", "C", "O")])
            for own in (residue, refined)
        )
        rotation, shift = superpose(old, new)
        last = refined["O"][0].clone()
        last.name = "OXT"
        last.pos = gemmi.Position(*(residue["OXT"][0].pos.tolist() @ rotation + shift))
        refined.add_atom(last)
    del residue[:]
    for atom in refined:
        residue.add_atom(atom)
