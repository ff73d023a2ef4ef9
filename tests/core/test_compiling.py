from topmast_core.execution.compiling import compiled


def test_code_that_has_nowhere_to_be_cached_is_compiled_all_the_same():
    names = {}
    exec("def double(x): return 2 * x", names)  # with no file, numba finds no folder for it
    assert compiled(names["double"])(4) == 8
