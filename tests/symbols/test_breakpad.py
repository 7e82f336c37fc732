import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.errors import HangAssetsError
from hang_assets.symbols.breakpad import look_up, text

SYMBOLS = b"""MODULE windows x86_64 ABC xul.pdb
FILE 0 a.cpp
PUBLIC m 10 0 First
FUNC m 100 40 0 Outer(int, char)
INLINE 1 7 0 2 110 4
INLINE 0 5 0 1 108 10 130 4
100 40 1 0
FUNC 200 10 0
INLINE 0 9 2 200 8
FUNC not hex 0 Broken
INLINE 0 9 0 1 208 8
PUBLIC 100 0 Hidden
PUBLIC 300 0 Last
INLINE_ORIGIN 2 Deep \xff
INLINE_ORIGIN 1 Middle()
FUNC 50 10 0 Early
STACK CFI INIT 100 40 .cfa: $rsp 8 +
"""
EXPECTED = {
    0x0: [],
    0x10: ["First"],
    0x4F: ["First"],
    0x50: ["Early"],
    0x60: [],
    0x100: ["Outer(int, char)"],
    0x108: ["Outer(int, char)", "Middle()"],
    0x113: ["Outer(int, char)", "Middle()", "Deep \ufffd"],
    0x118: ["Outer(int, char)"],
    0x133: ["Outer(int, char)", "Middle()"],
    0x140: [],
    0x200: ["(no symbol)", "Deep \ufffd"],
    0x208: ["(no symbol)"],
    0xFFFFF: ["Last"],
}


@pytest.fixture(scope="module")
def resolve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("symbols")

    def resolve(content, offsets):
        (folder / "a.sym").unlink(missing_ok=True)
        (folder / "a.sym").write_bytes(content)
        with (folder / "a.sym").open("rb") as file:
            found = look_up(file, np.array(list(offsets)))
        return found and [
            chain.split("\x1e") if chain else [] for chain in found.chains.take(found.chain_of_offset).to_pylist()
        ]

    return resolve


@pytest.mark.parametrize(
    "content",
    [SYMBOLS, SYMBOLS.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + SYMBOLS, SYMBOLS.replace(b"\n", b"\n\n")],
    ids=["plain", "crlf", "bom", "blank lines"],
)
def test_each_kind_of_record(resolve, content):
    assert resolve(content, EXPECTED) == list(EXPECTED.values())


@pytest.mark.parametrize("unit", ["BLOCK_BYTES", "SECTION_BYTES"])
@pytest.mark.parametrize("size", [3, 7, 64])
def test_records_are_found_across_blocks_and_sections(resolve, monkeypatch, unit, size):
    monkeypatch.setattr(text, unit, size)
    assert resolve(SYMBOLS, EXPECTED) == list(EXPECTED.values())


def test_names_are_cut_and_cleaned(resolve):
    content = f"FUNC 0 1 0 {'é' * 300}\nFUNC 1 1 0 a\x1eb\x1f".encode()
    assert resolve(content, [0, 1]) == [["é" * 200], ["a\ufffdb\ufffd"]]


def test_a_function_inside_another_leaves_the_rest_to_it(resolve):
    content = b"FUNC 0 100 0 Big\nFUNC 10 10 0 Small\nFUNC 10 10 0 Twin\nFUNC ffffffffffffffff ffffffffffffffff 0 Far"
    assert resolve(content, [0x10, 0x20]) == [["Small"], ["Big"]]


@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>"])
def test_a_file_without_symbols_is_no_answer(resolve, content):
    assert resolve(content, [1]) is None


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.sym").open("w+b") as file:
        file.truncate(8 * 2**30 + 1)
        with pytest.raises(HangAssetsError, match="size limit of 8 GiB"):
            look_up(file, np.array([1]))


@given(st.integers(0, len(SYMBOLS)), st.integers(0, 9), st.binary(max_size=4))
def test_damage_elsewhere_never_loses_a_function(resolve, at, cut, junk):
    damaged = SYMBOLS[:at] + junk + SYMBOLS[at + cut :]
    answers = resolve(damaged + b"\nFUNC 7000000 1 0 Whole\n", [*EXPECTED, 0x7000000])
    assert answers[-1] == ["Whole"]


def test_the_older_form_of_an_origin_has_a_file_before_the_name(resolve):
    content = b"INLINE_ORIGIN 0 3 inl()\nINLINE_ORIGIN 1 -1 3d()\nFUNC 0 9 0 2 f\nINLINE 0 7 0 0 4\nINLINE 1 7 1 0 4\n"
    assert resolve(content, [1]) == [["2 f", "inl()", "3d()"]]
