"""Chemistry from the component dictionary."""

import subprocess
import sys

from topmast_core.chemistry.amino_acids import ATOM_NAMES, NAMES
from topmast_core.chemistry.components import component, from_dictionary, standard_components


def test_the_standard_components_are_the_dictionarys():
    assert standard_components() == {name: from_dictionary(name) for name in standard_components()}
    for name, atoms in zip(NAMES, ATOM_NAMES, strict=True):
        assert set(atoms) < set(standard_components()[name].atoms)


def test_an_element_is_not_the_first_letter_of_a_name():
    assert component("CA").element("CA") == "Ca" and component("ALA").element("CA") == "C"
    assert component("MSE").element("SE") == "Se" and component("HEM").element("NA") == "N"


def test_bonds_and_hydrogens_make_up_a_molecule():
    benzene = component("BNZ")
    assert benzene.hydrogens == (1,) * 6 and all(benzene.aromatic)
    assert sorted(benzene.orders) == [1, 1, 1, 2, 2, 2]
    assert component("UNL") is None and component("not one") is None


def test_a_standard_component_does_not_open_the_dictionary():
    code = (
        "import sys; from topmast_core.chemistry.components import component;"
        "print(len(component('DT').atoms), 'biotite' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "21 False\n"
