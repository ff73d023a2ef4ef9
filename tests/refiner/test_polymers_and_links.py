"""The minimiser is restrained from components and links, whatever the polymer."""

import numpy as np
import pytest
from round_trip import entries

from topmast_core.chemistry.components import standard_components
from topmast_core.chemistry.polymer import NUCLEIC_ACID, POLYMERS
from topmast_core.structure import links
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.reading import from_gemmi
from topmast_core.structure.stereochemistry import tables, terms
from topmast_core.structure.structure import Link, LinkKind
from topmast_core.structure.views import protein_of, view_of
from topmast_refiner.constraints import UNCONSTRAINED, Constraints
from topmast_refiner.contacts import disulfides
from topmast_refiner.fixing import fix_unrestrained
from topmast_refiner.minimisation import minimise
from topmast_refiner.target import make_target


@pytest.mark.parametrize("polymer", POLYMERS.values(), ids=POLYMERS)
def test_the_bonds_that_are_restrained_are_the_dictionarys_and_the_link(polymer):
    slots, lengths = tables(polymer)["bond_slots"], tables(polymer)["bond_values"]
    for code, names in enumerate(polymer.atom_names[:-1]):
        expected = {frozenset(polymer.link_atoms)}
        for name in (own[code] for own in (polymer.components, polymer.deoxy_components) if own):
            found = standard_components()[name]
            expected |= {frozenset(found.atoms[atom] for atom in bond) for bond in found.bonds}
        pairs = slots[code][~np.isnan(lengths[code])] % polymer.slots
        assert {frozenset(names[slot] for slot in pair) for pair in pairs} == {
            bond for bond in expected if bond <= set(names)
        }


def bond_rmsd(model):
    bonds = terms(model, "bond")
    return np.std(links.lengths(model.atoms.reshape(-1, 3), bonds.atoms) - bonds.values)


@pytest.mark.parametrize(("name", "deoxy"), [("1bl0", True), ("2zi0", False)])
def test_shaken_dna_and_rna_are_minimised_as_protein_is(shared, simulate, rmsd, name, deoxy):
    entry = next(e for e in entries(shared / "complexes" / "shard_00.npz") if e.name == name)
    true = view_of(from_gemmi(entry, name), NUCLEIC_ACID).model
    true = true.replace(b_factors=np.full_like(true.b_factors, 40))
    assert {strand.deoxy for strand in true.entities} == {deoxy}
    shaken = true.atoms + np.random.default_rng(0).normal(0, 0.25, true.atoms.shape)
    target, start = make_target(simulate(true, 2.5), true.replace(atoms=shaken), UNCONSTRAINED, 2.5)
    refined = minimise(target, minimise(target, start, 100, slack=3), 100)
    assert bond_rmsd(start) > 0.3 and bond_rmsd(refined) < 0.015
    assert rmsd(refined.atoms, true.atoms) < 0.5 * rmsd(start.atoms, true.atoms)


@pytest.mark.parametrize("apart", [2.0, 2.7, 3.3])
def test_the_file_states_the_disulfides_that_the_refiner_holds(deposited, apart):
    model = deposited("21457_spike_ntd")
    bridges, atoms = disulfides(model, UNCONSTRAINED), model.atoms.copy()
    first, second = atoms[bridges[0], 5]
    atoms[bridges[0, 1], 5] = first + (second - first) * apart / np.linalg.norm(second - first)
    model = model.replace(atoms=atoms)
    stated = [k.residues for k in as_structure(model).links if k.kind is LinkKind.DISULFIDE]
    assert stated == sorted(map(tuple, disulfides(model, UNCONSTRAINED).tolist()))
    assert len(stated) == len(bridges) - (apart > 3)


def test_a_stated_disulfide_is_pulled_together(deposited, simulate):
    model = deposited("21457_spike_ntd")
    structure, (first, second) = as_structure(model), disulfides(model, UNCONSTRAINED)[0]
    sulfurs, xyz = structure.find("SG")[[first, second]], structure.atoms.xyz.copy()
    xyz[sulfurs] += 0.35 * (xyz[sulfurs] - xyz[sulfurs[::-1]])
    view = fix_unrestrained(protein_of(structure.replace(atoms=structure.atoms.replace(xyz=xyz))))
    assert not view.fixed.any()
    refined = minimise(*make_target(simulate(model), view.model, Constraints.of(view), 3.0), 50)
    assert np.linalg.norm(np.subtract(*refined.atoms[[first, second], 5])) < 2.15


def test_residues_whose_link_has_no_restraints_are_fixed(reference):
    bridge = Link(kind=LinkKind.COVALENT, residues=(3, 40), atoms=("CB", "CB"))
    view = fix_unrestrained(protein_of(as_structure(reference).replace(links=(bridge,))))
    assert np.flatnonzero(view.fixed).tolist() == [3, 40]
