"""The tracer's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_core.sequences.entities import no_sequences
from topmast_core.sequences.entities import read_sequences as load_sequences
from topmast_tracer.bidding import bid_for_places
from topmast_tracer.census import take_census
from topmast_tracer.competition import yield_to_protein
from topmast_tracer.dense_points import dense_points
from topmast_tracer.graph import link
from topmast_tracer.mainmast.contour import scale_to_contour
from topmast_tracer.mainmast.ranking import pick, shortlist, voters
from topmast_tracer.mainmast.scope import one_protein
from topmast_tracer.mainmast.traces import trace
from topmast_tracer.mainmast.viewing import draw
from topmast_tracer.routing import route
from topmast_tracer.threading_routes import thread
from topmast_tracer.unsequenced import add_unsequenced
from topmast_tracer.walk import walk
