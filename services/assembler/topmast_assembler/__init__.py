"""From libraries of fragments to one consistent model."""

STAGES = {
    "assemble": "topmast_assembler.selection:assemble",
    "assign_chains": "topmast_assembler.chains:assign_chains",
    "propose_from_copies": "topmast_assembler.completion:propose_from_copies",
    "find_symmetry": "topmast_assembler.symmetry:find_symmetry",
    "weigh": "topmast_assembler.weighing:weigh",
}
