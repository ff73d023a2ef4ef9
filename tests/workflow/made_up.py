"""Results that no quick build gives, made up by tiling a real one and editing its figures."""

from itertools import product
from string import ascii_uppercase

import gemmi
import numpy as np

from topmast.report.adding import with_report
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.results.result import BuildResult

CHAIN_NAMES = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]


def result_of(folder):
    return BuildResult.model_validate_json((folder / "result.json").read_bytes())


def tiled(folder, counts, map_path):
    """The result and structure of (x, y, z) `counts` of copies. Their map is written.

    The map gets noise, or its tiles would compress as no real map does.
    """
    result, density = result_of(folder), read_map(SourceFile.at(folder / "map_around_model.mrc"))
    values = np.tile(density.values, counts)
    values += np.random.default_rng(0).normal(0, values.max() / 20, values.shape)
    write_map(density.replace(values=values), map_path)
    one, whole = gemmi.read_structure(str(folder / "model.cif")), gemmi.Structure()
    model, names, proteins = gemmi.Model(1), iter(CHAIN_NAMES), []
    for tile in np.ndindex(*counts):
        copy = one[0].clone()
        shift = gemmi.Vec3(*(density.voxel_size * density.values.shape * tile))
        copy.transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), shift))
        for protein in result.proteins:
            proteins.append(protein.model_copy(deep=True))
            for chain in proteins[-1].chains:
                added = model.add_chain(copy[chain.name])
                added.name = chain.name = next(names)
                for residue in added:
                    residue.subchain = added.name
    whole.add_model(model)
    whole.setup_entities()
    result.proteins = proteins
    result.models[0].residues *= int(np.prod(counts))
    return result, whole


def write_report(path, result, structure, map_path, **others):
    """`others` are the contents of further JSON files, by their stems."""
    texts = {f"{stem}.json": content.model_dump_json() for stem, content in others.items()}
    # gemmi's components have no type, and Mol* would then draw no cartoon.
    groups = gemmi.MmcifOutputGroups(True, chem_comp=False, cell=False, symmetry=False)
    texts["model.cif"] = structure.make_mmcif_document(groups).as_string()
    files = (*(OutputFile.of_text(*item) for item in texts.items()), result.as_file())
    output = with_report(OutputFiles(files=files), SourceFile.at(map_path), "topmast build")
    path.write_bytes(next(file for file in output.files if file.name == "report.html").content.data)
    return path
