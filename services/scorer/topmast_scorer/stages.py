"""The scorer's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_core.structure.reading import import_kept, import_model
from topmast_scorer.disowning import disown
from topmast_scorer.placing import kept_in_box, map_in_box, model_in_map, taken_by
from topmast_scorer.publishing import nothing_built, publish, publish_ranked
from topmast_scorer.scores import judge_backbone, score, score_by_consensus
from topmast_scorer.validation import readable, validate
from topmast_scorer.voxel_size import check_voxel_size
from topmast_scorer.winner import find_winner
