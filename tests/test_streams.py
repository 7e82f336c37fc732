import gzip
import io
import random

import pytest
import zstandard

from hang_assets import streams
from hang_assets.errors import UnreadableInputError
from hang_assets.streams import is_plain, open_content

CONTENT = b"first line\n" + random.Random(0).randbytes(300).hex().encode() + b"\nlast line"
COMPRESSORS = [gzip.compress, zstandard.ZstdCompressor(write_checksum=True).compress]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_content_is_read_whatever_the_compression(compress):
    file = io.BytesIO(compress(CONTENT))
    with open_content(file) as stream:
        assert stream.peek(5)[:10] == b"first line"
        assert stream.readline() + stream.read() == CONTENT
    assert not file.closed
    assert is_plain(file.getvalue()[:4]) == (compress is bytes)


@pytest.mark.parametrize("content", [b"", b"a", b"\x1f"])
def test_files_shorter_than_a_magic_number_are_plain(content):
    assert open_content(io.BytesIO(content)).read() == content


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_concatenated_archives_are_read_to_the_end(compress):
    large = bytes(range(256)) * 20_000
    archive = compress(large) + compress(b"") + compress(CONTENT)
    assert open_content(io.BytesIO(archive)).read(2**24) == large + CONTENT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_an_archive_cut_anywhere_is_refused(compress):
    archive = compress(CONTENT)
    for whole in (b"", archive):
        for length in range(4, len(archive)):
            with pytest.raises(UnreadableInputError, match="cut off or corrupt"):
                open_content(io.BytesIO(whole + archive[:length])).read()


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_corrupt_archive_is_refused(compress):
    archive = bytearray(compress(CONTENT))
    archive[len(archive) // 2] ^= 0xFF
    with pytest.raises(UnreadableInputError, match="cut off or corrupt"):
        open_content(io.BytesIO(archive)).read()


def test_expansion_is_limited_only_past_the_unchecked_output(monkeypatch):
    archive = zstandard.compress(bytes(2**23))
    assert len(open_content(io.BytesIO(archive)).read()) == 2**23
    monkeypatch.setattr(streams, "UNCHECKED_OUTPUT_BYTES", 2**20)
    with pytest.raises(UnreadableInputError, match="expands more than 1000 times"):
        open_content(io.BytesIO(archive)).read()


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_text_with_a_byte_order_mark_comes_as_plain_utf8(compress, encoding):
    text = "main;größe;\N{FIRE} 30\r\n"
    content = compress(("\N{BYTE ORDER MARK}" + text).encode(encoding))
    assert open_content(io.BytesIO(content)).read() == text.encode()


def test_binary_content_is_not_taken_for_text():
    assert open_content(io.BytesIO(b"\n\x00\x01\x00")).read() == b"\n\x00\x01\x00"


def test_gzip_may_be_padded_with_zeros():
    assert open_content(io.BytesIO(gzip.compress(CONTENT) + bytes(512))).read() == CONTENT


def test_zstd_may_have_a_long_window():
    parameters = zstandard.ZstdCompressionParameters(window_log=28, enable_ldm=True)
    compressor = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    archive = compressor.compress(CONTENT) + compressor.flush()
    assert zstandard.get_frame_parameters(archive).window_size == 2**28
    assert open_content(io.BytesIO(archive)).read() == CONTENT
