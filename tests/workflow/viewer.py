"""Asking the report's viewer what it draws. A `ref` names one of the parts in `scene.js`."""

import numpy as np

CELL = "(await started).plugin.state.data.cells.get({!r})".format


def drawing(page, ref):
    """Its parameters and the name of its colouring, or None if it is not on show."""
    return page.run(f"""
        const cell = {CELL(ref)};
        if (!cell?.obj.data.repr.state.visible) return null;
        const {{ type, colorTheme }} = cell.transform.params;
        return {{ ...type.params, colouring: colorTheme.name }};
    """)


def residues(page, ref):
    """Each chain and number that the part has atoms of."""
    found = page.run(f"""
        const {{ Structure, StructureProperties: of }} = molstar.lib.structure;
        const found = [];
        Structure.eachAtomicHierarchyElement({CELL(ref)}.obj.data.sourceData, {{
          residue: (atom) => found.push([of.chain.auth_asym_id(atom), of.residue.auth_seq_id(atom)])
        }});
        return found;
    """)
    return [tuple(each) for each in found]


def share_in_density(page, atoms_ref, density_ref):
    return page.run(f"""
        const {{ grid }} = {CELL(density_ref)}.obj.data.sourceData;
        const {{ Vec3 }} = molstar.lib.math.LinearAlgebra;
        const points = {CELL(atoms_ref)}.obj.data.sourceData.units.flatMap((unit) =>
          Array.from(unit.elements, (atom) => unit.conformation.position(atom, Vec3())));
        const {{ cell, fractionalBox: {{ min, max }} }} = grid.transform;
        const {{ space, data }} = grid.cells;
        const voxel = (point) => Vec3.transformMat4(point, point, cell.toFractional).map(
          (part, axis) =>
            Math.round((part - min[axis]) / (max[axis] - min[axis]) * space.dimensions[axis]));
        const levels = points.map((point) => space.get(data, ...voxel(point)));
        return levels.filter((level) => level > controls.contour.value).length / levels.length;
    """)


def target(page):
    """(3,) Å, what the camera looks at."""
    return np.array(page.run("return (await started).plugin.canvas3d.camera.target"))


def on_screen(page, point):
    """Where in the window a (3,) point in Å is drawn."""
    return page.run(f"""
        const [x, y] = (await started).plugin.canvas3d.camera.project([], {point.tolist()});
        const {{ left, bottom }} = document.querySelector("#viewer canvas").getBoundingClientRect();
        return [left + x, bottom - y];
    """)
