"""Rows fit a terminal of any width, and are whole in a pipe."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from hang_assets.cli.reports.table import Row, layout, shortened

CELLS = {">total": "1.5 min", "empty": "", "hotspot": "0123456789ab"}


@given(st.lists(st.text(min_size=1, max_size=150), min_size=1, max_size=4), st.integers(20, 200))
def test_no_row_is_wider_than_the_terminal(names, width):
    lines = layout([Row(name, CELLS) for name in names], ["hotspot"], width)
    assert max(map(cell_len, lines)) <= width
    assert all("1.5 min" in line for line in lines[1:])


def test_a_pipe_gets_whole_names_first_and_no_empty_column():
    heading, row = layout([Row("a::" * 99 + "Run", CELLS)], ["hotspot"], None)
    assert heading.split() == ["function", "total", "hotspot"]
    assert row.startswith("a::" * 99 + "Run  ")


def test_a_short_name_keeps_the_ends_that_tell_functions_apart():
    assert shortened("mozilla::dom::Document::Load", 16) == "…:Document::Load"
    assert shortened("render src/pages/cart/view.js", 20) == "render …cart/view.js"
