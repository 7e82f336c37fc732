from unittest import mock

import pytest
import zstandard

from hang_assets import streams
from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers import folded
from hang_assets.sources.profilers.decoding import lines
from hang_assets.stacks.profile import Frame, Sample
from tests.sources.profilers.profile_files import read, stack_weights


def test_equal_stacks_are_merged_and_names_are_kept_as_written():
    profile = read(
        "# a comment 1\n[unknown];f(int, char) 2\n#run (app.py:3) 1\n[unknown];f(int, char)\t3.0\nidle 0\n 4\n"
    )
    assert (profile.format, profile.measure, profile.unit) == ("folded", "samples", "samples")
    assert profile.samples[0] == Sample((Frame("[unknown]"), Frame("f(int, char)")), 5, 5)
    assert stack_weights(profile) == {"[unknown];f(int, char)": 5, "#run (app.py:3)": 1, "(no stack)": 4}


@pytest.mark.parametrize(
    ("measure", "unit"), [("time", "ms"), ("live", "bytes"), ("peak", "bytes"), ("allocated", "bytes")]
)
def test_the_measure_says_what_the_numbers_are(measure, unit):
    profile = read("a 1500", measure)
    assert (profile.unit, profile.samples) == (unit, [Sample((Frame("a"),), 1500, 1)])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("m;p 12.4\nm;r 30.25\nm;p 7.3\nm;r 0.75\nm;p 0.3\nm 1e+02", {"m;p": 20, "m;r": 31, "m": 100}),
        ("pool 2 5\nmain 3", {"pool 2": 5, "main": 3}),
        ("main;größe 30\r\n".encode("utf-16"), {"main;größe": 30}),
    ],
)
def test_numbers_and_encodings(content, expected):
    assert stack_weights(read(content)) == expected


@pytest.mark.parametrize(
    "name",
    [
        "pool.(*Box[go.shape.struct { ID int; Tag string }]).Take",
        "<[u8; 32] as Hash>::hash",
        "Shop.find(Ljava/lang/String;[[ILa/B;)Ljava/util/List;",
        "Ljava/io/File;::read",
        "operator[",
    ],
)
def test_a_semicolon_inside_a_type_separates_no_frames(name):
    assert [frame.name for frame in read(f"main; {name};leaf 1").frames()] == ["main", name, "leaf"]


def test_an_archive_of_one_line_repeated_is_refused_without_parsing_each(monkeypatch):
    monkeypatch.setattr(streams, "UNCHECKED_OUTPUT_BYTES", 2**21)
    split = mock.Mock(wraps=folded._split_line)
    monkeypatch.setattr(folded, "_split_line", split)
    with pytest.raises(UnreadableInputError, match="expands more than"):
        read(zstandard.compress(b"main;parse 1\n" * 10**6))
    assert split.call_count == 1


def test_separators_and_bytes_that_are_not_utf8_are_replaced():
    assert stack_weights(read(b"a\x1eb\xff;c\x1fd 1")) == {"a\ufffdb\ufffd;c\ufffdd": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("a 1\nb 1,5", "^line 2 is not a stack and a number: 'b 1,5'"),
        ("a 1\nb -1", "^line 2"),
        ("<html>", r"none of the formats that can be read \(.*pprof.*'<html>'$"),
        ("a 1\n".encode("utf-16-le"), r"line 1 .*\(it is not text\)$"),
        (b"\x89PNG\r\n", r"\(it is not text\)$"),
        ("main;parse 31 45\nmain;render 20 18\nmain;save 0 7\n", "it is differential"),
        ("a 0.4\nb 0.3\nc 0.6", "round to 0"),
        ("a;" * 10_001 + " 1", "more than 10,000 frames deep"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files_are_refused_with_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(UnreadableInputError, match="longer than 1,000 characters"):
        read("a" * 5000)
