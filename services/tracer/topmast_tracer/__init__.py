"""From detected density to sequenced fragments: dense points, routing and threading."""

STAGES = {
    "load_sequences": "topmast_core.sequences:read_sequences",
    "no_sequences": "topmast_core.sequences:no_sequences",
    "dense_points": "topmast_tracer.dense_points:dense_points",
    "link": "topmast_tracer.graph:link",
    "bid_for_places": "topmast_tracer.bidding:bid_for_places",
    "route": "topmast_tracer.routing:route",
    "thread": "topmast_tracer.alignment:thread",
    "add_unsequenced": "topmast_tracer.unsequenced:add_unsequenced",
    "take_census": "topmast_tracer.census:take_census",
    "walk": "topmast_tracer.walk:walk",
    # MAINMAST, which traces the density itself.
    "one_protein": "topmast_tracer.mainmast.scope:one_protein",
    "scale_to_contour": "topmast_tracer.mainmast.contour:scale_to_contour",
    "trace": "topmast_tracer.mainmast.traces:trace",
    "shortlist": "topmast_tracer.mainmast.ranking:shortlist",
    "pick": "topmast_tracer.mainmast.ranking:pick",
    "voters": "topmast_tracer.mainmast.ranking:voters",
    "draw": "topmast_tracer.mainmast.viewing:draw",
}
