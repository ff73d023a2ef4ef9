"""Step 6 in a build: templates fitted domain by domain, as fragments.

A domain first tries the poses that step 4 suggests. The search is kept for density that those,
and clear traces, leave unexplained: in a good map there is none.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import IDEAL_CB, superpose, to_map_frame
from topmast_core.algorithms.grouping import groups
from topmast_core.maps.density import DensityMap
from topmast_core.stage import give_notice, report_progress
from topmast_core.tracing.fragments import Fragments
from topmast_fitter.domains import split_domains
from topmast_fitter.field import Field
from topmast_fitter.pins import Traced, bend
from topmast_fitter.pose_choice import Placement, pack
from topmast_fitter.poses import Poses
from topmast_fitter.proposals import beyond, propose
from topmast_fitter.templates import Template, Templates
from topmast_fitter.vesper import RESIDUE_VOLUME, SIGNIFICANT, Body, judge, search

LEAST_SHARED = 15  # residues of a domain in a matched fragment, for that to suggest a pose
NEIGHBOURING = 45.0  # Å between the centres of two domains of a file that try each other's poses
CLEAR_SCORE, CLEAR_WINDOW = 1.5, 15  # mean log odds, over so many residues, of a clear trace
EXPLAINED_DISTANCE = 5.5  # Å from a Cα
LEAST_ROOM = 0.4  # share of a domain's volume that must lie unexplained, in one piece
SURE = 2 * SIGNIFICANT  # a pose that leaves no doubt
LONGEST_LOOP = 10  # residues outside a domain that go with it


@dataclass(frozen=True)
class _Domain:
    template: Template
    rows: np.ndarray  # of the template
    body: Body


def fit_domains(
    prepared: DensityMap,
    templates: Templates,
    traced: list[Fragments],
    matched: Fragments,
    *,
    searches: int | None,
) -> Fragments:
    """Every copy of every domain that fits, less what step 4 has `matched` already.

    `searches` bounds how many domains are searched for. With None all are, throughout the map,
    and nothing is left out.
    """
    library, field = Fragments.empty().join("rows", *traced), Field(prepared)
    domains = [domain for template in templates.templates for domain in _domains(template)]
    bodies = [domain.body for domain in domains]
    suggested = [_suggested(domain, matched) for domain in domains]
    poses = [judge(field, d.body, _with_neighbours(d, domains, suggested)) for d in domains]

    free, wanted = None, list(range(len(domains)))
    if searches is not None:
        placed = pack(bodies, poses)
        taken = [_clear(library), *(p.apply(bodies[p.body].anchors) for p in placed)]
        free, room = _unexplained(field, np.concatenate(taken))
        copies = np.bincount([p.body for p in placed], minlength=len(domains))
        wanted = [index for index in wanted if LEAST_ROOM * len(bodies[index].anchors) < room]
        wanted = sorted(wanted, key=lambda i: (copies[i], -len(bodies[i].anchors)))[:searches]
    for done, index in enumerate(wanted):
        report_progress(done / len(wanted))
        found = judge(field, bodies[index], search(field, bodies[index], free))
        poses[index] = poses[index].join("poses", found)

    proposals = []
    # Each template is packed alone: between look-alikes, it is for side chains to decide.
    for template in templates.templates:
        own = [index for index, domain in enumerate(domains) if domain.template is template]
        trace, earlier = (Traced.of(each, template.entity) for each in (library, matched))
        placed = pack([bodies[i] for i in own], [poses[i] for i in own])
        for placement in placed:
            proposal = _propose(domains[own[placement.body]], placement, trace)
            proposals.append(proposal if searches is None else beyond(earlier, proposal))
        if not placed and not np.isin(template.position, earlier.rows.position).any():
            give_notice(f"No place was found in the map for {template.name}.")
    return Fragments.empty().join("rows", *proposals)


def _domains(template: Template) -> list[_Domain]:
    cbs = to_map_frame(IDEAL_CB[None], template.atoms[:, :3])
    atoms = np.concatenate([template.atoms, cbs], axis=1)
    parts = split_domains(template.anchors, template.trust)
    return [_Domain(template, rows, Body.of(atoms[rows])) for rows in parts]


def _suggested(domain: _Domain, matched: Fragments) -> Poses:
    position, motions = domain.template.position[domain.rows], []
    inside = (matched.entity == domain.template.entity) & np.isin(matched.position, position)
    shared = matched.select("rows", inside)
    for rows in groups(matched.fragment[inside]):
        if len(rows) >= LEAST_SHARED:
            own = domain.body.anchors[np.searchsorted(position, shared.position[rows])]
            motions.append(superpose(own, shared.anchors[rows]))
    return Poses.of(motions)


def _with_neighbours(domain: _Domain, domains: list[_Domain], suggested: list[Poses]) -> Poses:
    """A weak domain, or chain of a complex, is often about where its file has it."""
    near = [
        poses
        for other, poses in zip(domains, suggested, strict=True)
        if other.template.source == domain.template.source
        and np.linalg.norm(other.body.centre - domain.body.centre) < NEIGHBOURING
    ]
    return Poses.of([]).join("poses", *near)


def _clear(library: Fragments) -> np.ndarray:
    """(n, 3) the traced Cα that no prediction could outweigh."""
    means = ndimage.uniform_filter1d(library.score + library.link_score, CLEAR_WINDOW)
    return library.anchors[means > CLEAR_SCORE]


def _unexplained(field: Field, cas: np.ndarray) -> tuple[np.ndarray, float]:
    """Voxels of protein far from all (n, 3) Cα, and how many residues the largest piece holds."""
    envelope = field.envelope
    free = envelope.values > 0.5
    points = envelope.to_points(np.argwhere(free))
    free[free] = np.isinf(KDTree(cas).query(points, distance_upper_bound=EXPLAINED_DISTANCE)[0])
    free = ndimage.binary_opening(free, iterations=2)  # side chains leave a thin shell
    largest = np.bincount(ndimage.label(free)[0][free], minlength=1).max()
    room = largest * envelope.voxel_size.prod() / RESIDUE_VOLUME
    return ndimage.binary_dilation(free, iterations=2), room


def _propose(domain: _Domain, placement: Placement, traced: Traced) -> Fragments:
    template = domain.template
    chosen = np.isin(np.arange(len(template.position)), domain.rows)
    chosen = ndimage.binary_dilation(chosen, iterations=LONGEST_LOOP // 2)
    part = template.select("residues", chosen)
    atoms, _ = bend(part, placement.apply(part.atoms), traced)
    support = min(placement.significance / SURE, 1)
    return propose(part, atoms, np.ones(len(atoms), bool), support, traced)
