"""The files that `topmast fit` delivers: the user's own file, moved."""

from collections import Counter
from itertools import product
from typing import Any

import gemmi
import numpy as np
from scipy.spatial import KDTree

from topmast_core.fit_result import FitResult, FittedChain, FittedPart, RigidPose
from topmast_core.imported_model import ImportedModel, is_amino_acid
from topmast_core.model_io import chain_names
from topmast_core.result import MODEL_FILE
from topmast_core.source_file import OutputFile, OutputFiles
from topmast_fitter.docking import DockedChain, Docking
from topmast_fitter.poses import Poses

LINK_REACH = 8.0  # Å between linked atoms of chains that were fitted separately


def publish(
    imported: ImportedModel, docking: Docking, *, provenance: dict[str, Any]
) -> OutputFiles:
    structure, chains = _fitted(imported, docking)
    files, poses = [_file(MODEL_FILE, structure)], []
    for index, score in enumerate(docking.poses.score):
        structure, motion = imported.structure(), _transform(docking.poses, index)
        structure[0].transform_pos_and_adp(motion)
        files.append(_file(f"poses/pose_{index + 1:02}.cif", structure))
        poses.append(
            RigidPose(
                file=files[-1].name, significance=round(score, 1),
                rotation=motion.mat.tolist(), shift=motion.vec.tolist(),
            )
        )  # fmt: skip
    result = FitResult(**provenance, files=[f.name for f in files], chains=chains, poses=poses)
    return OutputFiles(files=(*files, result.as_file()))


def _transform(poses: Poses, index: int) -> gemmi.Transform:
    rotation = gemmi.Mat33(poses.rotation[index].T.tolist())
    return gemmi.Transform(rotation, gemmi.Vec3(*poses.shift[index]))


def _file(name: str, structure: gemmi.Structure) -> OutputFile:
    """Without the cell and the operators, which belong to the frame that the model came in."""
    for site in structure[0].all():
        site.atom.pos = gemmi.Position(*(round(value, 3) for value in site.atom.pos.tolist()))
    wanted = gemmi.MmcifOutputGroups(
        True, cell=False, symmetry=False, assembly=False, ncs=False, scale=False, origx=False,
        tls=False, auth_all=True,
    )  # fmt: skip
    return OutputFile.of_text(name, structure.make_mmcif_document(wanted).as_string())


def _fitted(imported: ImportedModel, docking: Docking) -> tuple[gemmi.Structure, list[FittedChain]]:
    """A chain's first copy keeps its name. What is not protein goes with the nearest residue."""
    structure, model = imported.structure(), imported.model
    originals = {chain.name: chain for chain in structure[0]}
    spare = iter(chain_names(len(originals) * len(docking.chains), beside=structure))
    hosts: dict[str, int] = {}  # for each chain without protein, the model's nearest residue
    tree = KDTree(model.cas)
    for name in (name for name in originals if name not in imported.chain_names):
        distances, rows = tree.query([atom.pos.tolist() for r in originals[name] for atom in r])
        hosts[name] = rows[distances.argmin()]

    moved, summaries = gemmi.Model(1), []
    copies: Counter[int] = Counter()
    names: dict[str, list[str]] = {}  # of each chain's copies
    for docked in docking.chains:
        rows = np.flatnonzero(model.chain == docked.chain)
        source = imported.chain_names[docked.chain]
        points = [
            (r["CA"][0] if is_amino_acid(r) else r[0]).pos.tolist() for r in originals[source]
        ]
        parts = {source: docked.part[KDTree(model.cas[rows]).query(points)[1]]}
        for name, row in hosts.items():
            if row in rows:
                parts[name] = np.full(len(originals[name]), docked.part[row - rows[0]])
        copies[docked.chain] += 1
        for name, part in parts.items():
            chain = _moved(originals[name], docked.poses, part)
            if copies[docked.chain] > 1:
                _rename(structure, chain, next(spare))
            names.setdefault(name, []).append(chain.name)
            moved.add_chain(chain)
            if name == source:
                summaries.append(_summary(imported, docked, chain.name, rows))
    structure.add_model(moved)
    del structure[0]
    _copy_links(structure, names)
    return structure, summaries


def _copy_links(structure: gemmi.Structure, names: dict[str, list[str]]) -> None:
    """Every copy has its chain's links. One between chains joins those copies that meet."""

    def copies(*ends: gemmi.AtomAddress) -> list[tuple[gemmi.AtomAddress, ...]]:
        first, second = (
            [
                gemmi.AtomAddress(name, e.res_id.seqid, e.res_id.name, e.atom_name, e.altloc)
                for name in names.get(e.chain_name, [])
            ]
            for e in ends
        )
        if ends[0].chain_name == ends[1].chain_name:
            return list(zip(first, second, strict=True))
        sites = ([(end, structure[0].find_cra(end).atom) for end in own] for own in (first, second))
        pairs = product(*sites)
        return [(a, b) for (a, x), (b, y) in pairs if x and y and x.pos.dist(y.pos) < LINK_REACH]

    bonds, cispeps = gemmi.ConnectionList(), []
    for old in structure.connections:
        for n, pair in enumerate(copies(old.partner1, old.partner2)):
            bond = gemmi.Connection()
            bond.name, bond.type = old.name + (f"_{n + 1}" if n else ""), old.type
            bond.asu, bond.link_id, (bond.partner1, bond.partner2) = old.asu, old.link_id, pair
            bonds.append(bond)
    for seen in structure.cispeps:
        for pair in copies(seen.partner_c, seen.partner_n):
            cis = gemmi.CisPep()
            cis.model_num, cis.reported_angle = 1, seen.reported_angle
            cis.only_altloc, (cis.partner_c, cis.partner_n) = seen.only_altloc, pair
            cispeps.append(cis)
    structure.connections, structure.cispeps = bonds, cispeps


def _moved(original: gemmi.Chain, poses: Poses, parts: np.ndarray) -> gemmi.Chain:
    chain, motions = original.clone(), [_transform(poses, n) for n in range(len(poses.score))]
    for residue, part in zip(chain, parts, strict=True):
        for atom in residue:
            atom.pos = gemmi.Position(motions[part].apply(atom.pos))
            atom.aniso = atom.aniso.transformed_by(motions[part].mat)
    return chain


def _rename(structure: gemmi.Structure, chain: gemmi.Chain, name: str) -> None:
    """A further copy needs its own labels too, in the same entities."""
    labels = {residue.subchain: f"{residue.subchain}in{name}" for residue in chain}
    for entity in structure.entities:
        entity.subchains += [labels[label] for label in entity.subchains if label in labels]
    for residue in chain:
        residue.subchain = labels[residue.subchain]
    chain.name = name


def _summary(
    imported: ImportedModel, docked: DockedChain, name: str, rows: np.ndarray
) -> FittedChain:
    parts = [FittedPart(significance=round(score, 1), ranges=[]) for score in docked.poses.score]
    for run in np.split(rows, np.flatnonzero(np.diff(docked.part)) + 1):
        ends = imported.labels[run[0]], imported.labels[run[-1]]
        parts[docked.part[run[0] - rows[0]]].ranges.append(ends)
    return FittedChain(name=name, source=imported.chain_names[docked.chain], parts=parts)
