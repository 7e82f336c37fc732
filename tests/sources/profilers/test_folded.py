import pytest

from hang_assets.errors import UnreadableInputError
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


def test_separators_and_bytes_that_are_not_utf8_are_replaced():
    assert stack_weights(read(b"a\x1eb\xff;c\x1fd 1")) == {"a\ufffdb\ufffd;c\ufffdd": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("a 1\nb 1.5", "^line 2 is not a stack, a space and a whole number: 'b 1.5'"),
        ("a 1\nb -1", "^line 2"),
        ("<html>", "not a V8, HPROF, Perfetto or heaptrack profile"),
        ("a 1\n".encode("utf-16-le"), "nor folded stacks in UTF-8"),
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
