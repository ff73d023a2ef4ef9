"""What gemmi knows of the elements, for arrays of their symbols."""

import gemmi
import numpy as np


def covalent_radii(elements: np.ndarray) -> np.ndarray:
    """(atoms,) Å."""
    return _each(elements, "covalent_r", float)


def van_der_waals_radii(elements: np.ndarray) -> np.ndarray:
    """(atoms,) Å."""
    return _each(elements, "vdw_r", float)


def are_metals(elements: np.ndarray) -> np.ndarray:
    return _each(elements, "is_metal", bool)


def _each(elements: np.ndarray, attribute: str, dtype: type) -> np.ndarray:
    symbols, which = np.unique(elements, return_inverse=True)
    return np.array([getattr(gemmi.Element(symbol), attribute) for symbol in symbols], dtype)[which]
