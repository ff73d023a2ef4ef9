from topmast_orchestrator.specimen import Specimen as Known  # noqa: F401
