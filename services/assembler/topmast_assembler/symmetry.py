"""Naming the symmetry of a model: a point group, a helix, or merely local."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from topmast_assembler.relations import Relation, copies_by_size, relate
from topmast_core.algorithms.geometry import unit
from topmast_core.structure.model import Model
from topmast_core.structure.operators import Operator, Symmetry

SAME_CENTRE = 3.0  # Å, within which a moved copy's centre counts as another's
SAME_ANGLE = 6.0  # degrees
LEAST_RISE = 0.8  # Å; under it, a screw is a plain rotation that was measured imperfectly
LEAST_HELIX_STEPS = 2
LEAST_SHARE = 0.25  # of the residues have about as many copies, if the symmetry is the whole map's
_POLYHEDRAL = {(12, 3): "T", (24, 4): "O", (60, 5): "I"}  # by order, and highest fold


def find_symmetry(model: Model) -> Symmetry:
    """Judged on the entity that has the most residues in related copies."""
    families = [
        [relation for chain in chains if (relation := relate(model, chains[0], chain))]
        for chains in copies_by_size(model)
    ]
    relations = max(families, key=lambda rs: sum(r.matched for r in rs[1:]), default=[])
    if len(relations) < 2:
        return Symmetry(kind="none")
    operators = tuple(
        Operator(
            from_chain=str(r.source),
            to_chain=str(r.target),
            rotation=r.rotation.T.astype(float).round(5).tolist(),
            shift=r.shift.astype(float).round(3).tolist(),
            rmsd=round(r.rmsd, 2),
        )
        for r in relations[1:]
    )
    copies = np.bincount(model.chain_entity)[model.chain_entity[model.chain]]
    if (2 * copies > len(relations)).mean() < LEAST_SHARE:
        return Symmetry(kind="local", operators=operators)
    centre = model.anchors[model.chain == relations[0].source].mean(axis=0)
    centres = np.array([relation.apply(centre) for relation in relations])
    tree = KDTree(centres)
    landing = [(tree.query(r.apply(centres))[0] < SAME_CENTRE).sum() for r in relations]
    whole = [r for r, count in zip(relations, landing, strict=True) if count == len(centres)]
    if group := _point_group(whole):
        return Symmetry(kind="point group", group=group, operators=operators)
    screws = [
        _screw(r) for r, count in zip(relations, landing, strict=True) if count >= LEAST_HELIX_STEPS
    ]
    if screws := [(rise, twist) for rise, twist in screws if rise > LEAST_RISE]:
        rise, twist = min(
            screws, key=lambda screw: (round(screw[0] / min(screws)[0]), abs(screw[1]))
        )
        return Symmetry(
            kind="helical", twist=round(twist, 2), rise=round(rise, 2), operators=operators
        )
    return Symmetry(kind="local", operators=operators)


def _turn(relation: Relation) -> np.ndarray:
    """(3,) the rotation's axis, as long as its angle in degrees."""
    return Rotation.from_matrix(relation.rotation.T).as_rotvec(degrees=True)


def _screw(relation: Relation) -> tuple[float, float]:
    """Rise in Å, and twist in degrees, positive if right-handed."""
    turn = _turn(relation)
    angle = float(np.linalg.norm(turn))
    axis = unit(turn if angle > SAME_ANGLE else relation.shift)
    rise = float(axis @ relation.shift)
    return abs(rise), float(turn @ axis * np.sign(rise))


def _point_group(relations: list[Relation]) -> str | None:
    """The name of the group of motions that take the whole set of copies onto itself."""
    order = len(relations)
    if order < 2:
        return None
    turns = np.array([_turn(relation) for relation in relations[1:]])
    sharing_axis = np.abs(unit(turns) @ unit(turns).T) > np.cos(np.radians(SAME_ANGLE))
    fold = int(sharing_axis.sum(axis=1).max()) + 1
    if fold == order:
        return f"C{order}"
    return f"D{fold}" if 2 * fold == order else _POLYHEDRAL.get((order, fold))
