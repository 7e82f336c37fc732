import gzip
import io
import random

import pytest
import zstandard

from hang_assets.errors import UnreadableInputError
from hang_assets.sources import streams
from hang_assets.sources.streams import is_compressed, open_decompressed

CONTENT = b"first line\n" + random.Random(0).randbytes(300).hex().encode() + b"\nlast line"
COMPRESSORS = [gzip.compress, zstandard.ZstdCompressor(write_checksum=True).compress]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_content_is_read_whatever_the_compression(compress):
    file = io.BytesIO(compress(CONTENT))
    with open_decompressed(file) as stream:
        assert stream.peek(5)[:10] == b"first line"
        assert stream.readline() + stream.read() == CONTENT
    assert not file.closed
    assert is_compressed(file.getvalue()[:4]) == (compress is not bytes)


@pytest.mark.parametrize("content", [b"", b"a", b"\x1f"])
def test_files_shorter_than_a_magic_number_are_plain(content):
    assert open_decompressed(io.BytesIO(content)).read() == content


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_concatenated_archives_are_read_to_the_end(compress):
    large = bytes(range(256)) * 20_000
    archive = compress(large) + compress(b"") + compress(CONTENT)
    assert open_decompressed(io.BytesIO(archive)).read(2**24) == large + CONTENT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_an_archive_cut_anywhere_is_refused(compress):
    archive = compress(CONTENT)
    for whole in (b"", archive):
        for length in range(4, len(archive)):
            with pytest.raises(UnreadableInputError, match="cut off or corrupt"):
                open_decompressed(io.BytesIO(whole + archive[:length])).read()


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_corrupt_archive_is_refused(compress):
    archive = bytearray(compress(CONTENT))
    archive[len(archive) // 2] ^= 0xFF
    with pytest.raises(UnreadableInputError, match="cut off or corrupt"):
        open_decompressed(io.BytesIO(archive)).read()


def test_expansion_is_limited_only_past_the_unchecked_output(monkeypatch):
    archive = zstandard.compress(bytes(2**23))
    assert len(open_decompressed(io.BytesIO(archive)).read()) == 2**23
    monkeypatch.setattr(streams, "UNCHECKED_OUTPUT_BYTES", 2**20)
    with pytest.raises(UnreadableInputError, match="expands more than 1000 times"):
        open_decompressed(io.BytesIO(archive)).read()
