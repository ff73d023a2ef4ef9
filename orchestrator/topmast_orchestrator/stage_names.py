"""Each service's stages, for protocols to name.

To an editor and to mypy, `detector.detect` is the function. At run time it is "detector.detect",
so that whoever plans a job imports none of the code that does it.
"""

from types import SimpleNamespace
from typing import TYPE_CHECKING

from topmast_core.stage import stages_of

__all__ = ["assembler", "detector", "fitter", "refiner", "scorer", "tracer"]

if TYPE_CHECKING:
    from topmast_assembler import stages as assembler
    from topmast_detector import stages as detector
    from topmast_fitter import stages as fitter
    from topmast_refiner import stages as refiner
    from topmast_scorer import stages as scorer
    from topmast_tracer import stages as tracer
else:

    def __getattr__(service: str) -> SimpleNamespace:
        if service not in __all__:
            raise AttributeError(service)
        return SimpleNamespace(**{stage: f"{service}.{stage}" for stage in stages_of(service)})
