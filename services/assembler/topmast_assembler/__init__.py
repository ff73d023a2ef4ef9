"""From libraries of fragments to one consistent model."""

STAGES = {
    "assemble": "topmast_assembler.selection:assemble",
    "assign_chains": "topmast_assembler.chains:assign_chains",
    "propose_from_copies": "topmast_assembler.completion:propose_from_copies",
    "find_symmetry": "topmast_assembler.symmetry:find_symmetry",
    "weigh": "topmast_assembler.weighing:weigh",
    "load_database": "topmast_assembler.database:load_database",
    "no_model": "topmast_assembler.identification:no_model",
    "search_database": "topmast_assembler.identification:search_database",
    "proteins_found": "topmast_assembler.identification:proteins_found",
    "hits_file": "topmast_assembler.identification:hits_file",
}
