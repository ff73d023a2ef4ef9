"""CP-SAT, bounded by work and not by the clock, so that a busy machine gives the same answer."""

from ortools.sat.python import cp_model

UNITS = 100  # the solver takes whole numbers: hundredths of a log odds


def solve(
    model: cp_model.CpModel, work: float, *, nearly_linear: bool = False
) -> cp_model.CpSolver:
    """The best solution found within `work` deterministic seconds. The model must be hinted.

    If the search finds nothing in that time, the answer is the hint itself. In a model that is
    `nearly_linear`, the relaxation all but gives the answer, so that is solved whole and at once.
    """
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = work
    solver.parameters.linearization_level = 2
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.symmetry_level = 0
    solver.parameters.max_presolve_iterations = 1
    solver.parameters.catch_sigint_signal = False
    if nearly_linear:
        solver.parameters.add_lp_constraints_lazily = False
        solver.parameters.root_lp_iterations = 100_000
        solver.parameters.cut_level = 0
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        solver.parameters.fix_variables_to_their_hinted_value = True
        solver.parameters.max_deterministic_time = float("inf")
        if (status := solver.solve(model)) != cp_model.OPTIMAL:
            raise RuntimeError(f"CP-SAT rejected its own starting point: {status}")
    return solver
