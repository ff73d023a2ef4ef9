"""The dense points and the tree as marker files, which ChimeraX opens over the map."""

from xml.etree import ElementTree

import numpy as np

from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_tracer.mainmast.traces import DenseTree, Traces

POINTS_FILE, TREE_FILE = "mainmast/dense_points.cmm", "mainmast/tree.cmm"
ON_PATH = {"r": "0.9", "g": "0.3", "b": "0.1", "radius": "0.3"}
OFF_PATH = {"r": "0.6", "g": "0.6", "b": "0.6", "radius": "0.15"}


def draw(sweep: list[Traces], density: DensityMap) -> OutputFiles:
    """Those that the best-threaded trace came from, with the longest path in red.

    `sweep` is in the box's frame, and the files are in the map's.
    """
    trees = [(part.traces[0].score, part.tree) for part in sweep if part.tree]
    if not trees:
        return OutputFiles(files=())
    tree = max(trees, key=lambda pair: pair[0])[1]
    tree = tree.replace(points=tree.points + density.origin)
    return OutputFiles(
        files=(
            OutputFile.of_text(POINTS_FILE, _markers("dense points", tree, tree.edges[:0])),
            OutputFile.of_text(TREE_FILE, _markers("tree", tree, tree.edges)),
        )
    )


def _markers(name: str, tree: DenseTree, links: np.ndarray) -> str:
    on_path = np.isin(np.arange(len(tree.points)), tree.path)
    markers = ElementTree.Element("marker_set", name=name)
    for index, point in enumerate(tree.points):
        place = {axis: f"{value:.2f}" for axis, value in zip("xyz", point, strict=True)}
        look = ON_PATH if on_path[index] else OFF_PATH
        ElementTree.SubElement(markers, "marker", {"id": str(index + 1)} | place | look)
    for a, b in links:
        look = ON_PATH if on_path[a] and on_path[b] else OFF_PATH
        ElementTree.SubElement(markers, "link", {"id1": str(a + 1), "id2": str(b + 1)} | look)
    ElementTree.indent(markers, space="")
    return ElementTree.tostring(markers, encoding="unicode") + "\n"
