"""Molecular-dynamics flexible fitting on OpenMM, as MAINMAST's authors refined with NAMD."""

import io
import random
import threading
from typing import Any

import numpy as np

from topmast_core.chemistry.amino_acids import ATOM_NAMES
from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import around
from topmast_core.stage import report_progress
from topmast_core.structure.model import Model
from topmast_refiner.b_factors import fit_b_factors
from topmast_refiner.gapless_pdb import as_stretches, to_pdb
from topmast_refiner.installed import require_openmm

FORCE_FIELD = "amber14-all.xml"
MAP_WEIGHT = 0.5 * 4.184  # kJ/mol for each dalton at the map's peak: the paper's 0.5 kcal/mol
PEAK = 0.99  # the quantile of the density at the atoms that counts as the peak
TEMPERATURES = (300, 300, 225, 150, 75)  # K
STEPS, TIME_STEP, FRICTION = 250, 0.004, 5.0  # at each temperature; ps; 1/ps
HYDROGEN_MASS = 3.0  # daltons, which allows that time step
MINIMISATION_STEPS = 200
CUTOFF = 0.9  # nm
NUDGE = 0.1  # Å, for the map's slope
_global_random = threading.Lock()


def mdff(
    density: DensityMap, model: Model, *, resolution: float | None = None, seed: int = 0
) -> Model:
    """An all-atom model after 5 ps of annealing in vacuum, with the map as a potential."""
    require_openmm()
    # The force field has no terms for a residue that is both ends of its chain.
    linked = np.append(False, model.consecutive) | np.append(model.consecutive, False)
    atoms = model.atoms.copy()
    if linked.any():
        atoms[linked] = _anneal(density, model.select("residues", linked), seed)
    return fit_b_factors(density, model.replace(atoms=atoms), resolution)


def _anneal(density: DensityMap, model: Model, seed: int) -> np.ndarray:
    """(residues, 14, 3) Å."""
    import openmm
    from openmm import app, unit

    # One thread, because sums over several differ from run to run.
    platform = openmm.Platform.getPlatformByName("CPU")
    platform.setPropertyDefaultValue("Threads", "1")
    field = app.ForceField(FORCE_FIELD)
    topology, positions = _with_hydrogens(model, field, platform)
    system = field.createSystem(
        topology,
        nonbondedMethod=app.CutoffNonPeriodic,
        nonbondedCutoff=CUTOFF,
        constraints=app.HBonds,
        hydrogenMass=HYDROGEN_MASS * unit.dalton,
        removeCMMotion=False,
    )
    atoms = list(topology.atoms())
    ours = [a for a in atoms if a.name in ATOM_NAMES[model.codes[a.residue.index]]]
    indices, masses = np.array([[a.index, a.element.mass / unit.dalton] for a in ours]).T
    indices, field_map = indices.astype(int), _potential(density, model)

    def pull(state: Any) -> tuple[float, np.ndarray]:
        points = state.getPositions(asNumpy=True).value_in_unit(unit.angstrom)[indices]
        ahead, behind = (field_map.at(points[:, None] + s * np.eye(3)) for s in (NUDGE, -NUDGE))
        forces = np.zeros((len(atoms), 3))
        forces[indices] = masses[:, None] * (behind - ahead) / (2 * NUDGE) * 10  # kJ/mol/nm
        return float(masses @ (ahead + behind).mean(axis=1) / 2), forces

    system.addForce(openmm.PythonForce(pull))
    integrator = openmm.LangevinMiddleIntegrator(TEMPERATURES[0], FRICTION, TIME_STEP)
    integrator.setRandomNumberSeed(seed % (2**31 - 1) + 1)  # 0 would ask for a random one
    context = openmm.Context(system, integrator, platform)
    context.setPositions(positions)
    openmm.LocalEnergyMinimizer.minimize(context, maxIterations=MINIMISATION_STEPS)
    for done, temperature in enumerate(TEMPERATURES, 1):
        integrator.setTemperature(temperature)
        integrator.step(STEPS)
        report_progress(done / (len(TEMPERATURES) + 1))
    openmm.LocalEnergyMinimizer.minimize(context, maxIterations=MINIMISATION_STEPS)

    final = context.getState(positions=True).getPositions(asNumpy=True).value_in_unit(unit.angstrom)
    fitted = model.atoms.copy()
    for atom in ours:
        row = atom.residue.index
        fitted[row, ATOM_NAMES[model.codes[row]].index(atom.name)] = final[atom.index]
    return fitted


def _potential(density: DensityMap, model: Model) -> DensityMap:
    """kJ/mol for each dalton: zero in the solvent, and lowest at the map's peak."""
    points = model.points
    density = around(density, points)
    peak = max(float(np.quantile(density.at(points), PEAK)), 1e-30)
    return density.replace(values=-MAP_WEIGHT * np.clip(density.values / peak, 0, 1))


def _with_hydrogens(model: Model, field: Any, platform: Any) -> tuple[Any, Any]:
    """OpenMM's topology and positions."""
    from openmm import app
    from pdbfixer import PDBFixer

    fixer = PDBFixer(pdbfile=io.StringIO(to_pdb(as_stretches(model))), platform=platform)
    fixer.missingResidues = {}
    fixer.findMissingAtoms()
    fixer.addMissingAtoms(seed=1)  # OXT
    modeller = app.Modeller(fixer.topology, fixer.positions)
    with _global_random:  # from which OpenMM scatters the new hydrogens
        state = random.getstate()
        random.seed(0)
        modeller.addHydrogens(field, platform=platform)
        random.setstate(state)
    return modeller.topology, modeller.positions
