"""Adding the report and its companions to a build's files."""

import json
from collections.abc import Mapping

import gemmi
import numpy as np

from topmast.added_files import CHIMERAX_FILE, COOT_FILE, PDB_FILE, REPORT_FILE, VIEW_MAP_FILE
from topmast.report.page import render_page
from topmast.report.pdb import as_pdb
from topmast.report.scripts import chimerax_script, coot_script
from topmast.report.view import find_view
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.mrc import map_file
from topmast_core.results.result import MODEL_FILE, RESULT_FILE, BuildResult


def with_report(output: OutputFiles, map: SourceFile | None, command: str) -> OutputFiles:
    """Without the user's `map`, the model is shown alone."""
    files: Mapping[str, OutputFile] = {file.name: file for file in output.files}
    result = BuildResult.model_validate_json(files[RESULT_FILE].text)
    document = gemmi.cif.read_string(files[MODEL_FILE].text)
    structure = gemmi.make_structure_from_block(document[0])
    atoms = np.array([site.atom.pos.tolist() for site in structure[0].all()])
    view = find_view(result, files, map, atoms)
    texts = {
        PDB_FILE: as_pdb(structure, atoms),
        CHIMERAX_FILE: chimerax_script(result, view),
        COOT_FILE: coot_script(atoms, view),
        REPORT_FILE: render_page(result, files, document.as_string(), view, command),
    }
    added = [OutputFile.of_text(name, text) for name, text in texts.items() if text]
    added += [map_file(VIEW_MAP_FILE, view.density)] if view else []
    # Edited as JSON, so that the fields of a newer server are kept.
    fields = json.loads(files[RESULT_FILE].text)
    fields["files"] += [file.name for file in added]
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
    return OutputFiles(files=(*output.files[:-1], *added, OutputFile.of_text(RESULT_FILE, text)))
