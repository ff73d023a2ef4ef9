"""From libraries of fragments to one consistent model."""

STAGES = {
    "assemble": "topmast_assembler.selection:assemble",
    "assign_chains": "topmast_assembler.chains:assign_chains",
    "weigh": "topmast_assembler.weighing:weigh",
}
