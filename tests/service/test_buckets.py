"""Pings, profiles and symbols from a real S3 server, and from a stand-in for Google Cloud Storage."""

import gzip
import io
import random
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from s3fs import S3File, S3FileSystem

from hang_assets.errors import HangAssetsError, MissingExtraError, UsageError
from hang_assets.pipeline.daily.raw_pings import build_raw_pings
from hang_assets.pipeline.ingestion import ingest
from hang_assets.storage.buckets import RANGE_BYTES
from hang_assets.storage.locations import list_files, require_place
from hang_assets.symbols.bucket import SymbolBucket
from hang_assets.symbols.module import Module
from tests.support.buckets import OWNER, READER, STRANGER, gcs_server, s3_server, s3_variables
from tests.support.pings import XUL, hang, lines, ping, symbol_text
from tests.support.servers import LOOPBACK, free_ports
from tests.support.stores import DAY, build_days, command, daily_file, open_dataset, published_bytes, totals_by_stack

pytestmark = pytest.mark.service

MODULE = Module(*XUL)
SYMBOL_FILE = "/".join(["symbols", *MODULE.path_parts])
SYMBOLS = symbol_text("FUNC 1000 100 0 Work").encode()


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture
def s3(port, tmp_path, monkeypatch):
    """A prefix of its own for each test. The product has the reader's key."""

    def connect(key=READER, port=port):
        S3FileSystem.clear_instance_cache()
        for name, value in s3_variables(port, tmp_path, key).items():
            monkeypatch.setenv(name, value)

    connect()
    owner = S3FileSystem(key=OWNER, secret=OWNER, endpoint_url=f"http://{LOOPBACK}:{port}", use_listings_cache=False)
    owner.makedirs("hangs", exist_ok=True)
    # A bucket's first write makes its volumes, and SeaweedFS fails if that write has several chunks.
    owner.pipe_file("hangs/first", b"1")
    url = f"s3://hangs/{tmp_path.name}"

    def put(objects, **headers):
        for name, content in objects.items():
            owner.pipe_file(f"{url}/{name}", content, **headers)

    return SimpleNamespace(url=url, put=put, remove=lambda name: owner.rm_file(f"{url}/{name}"), connect=connect)


def pings(count, padding=0):
    """Padding does not compress."""
    noise = random.Random(count)
    return lines(ping(hang("main", 0x1010), client=n) | {"x": noise.randbytes(padding).hex()} for n in range(count))


def sample_objects(padding):
    return {
        "pings/day=1/part 0+é.jsonl": pings(3000, padding),
        "pings/day=1/part-1.jsonl.gz": gzip.compress(pings(20)),
        "pings/day=1/empty.jsonl": b"",
        "pings/_SUCCESS": b"ok",
        "pings/_temporary/part-2.jsonl": pings(5),
        "pings-old/part-3.jsonl": pings(7),
        SYMBOL_FILE: SYMBOLS,
    }


def assert_run_matches_a_local_one(url, objects, folder, **variables):
    for name, content in objects.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    assert totals_by_stack(daily_file(build_days(folder))) == {"main > Work@xul": (3020 * 200, 3020)}
    run = ["run", "--out", folder / "remote", "--workers", 2]
    command(*run, "--pings", f"{url}/pings", "--symbols", f"{url}/symbols/", **variables)
    assert published_bytes(folder / "out").items() <= published_bytes(folder / "remote").items()
    assert "0 days built, 1 up to date" in command(*run, **variables).stderr


def test_a_run_from_s3_gives_the_bytes_of_a_local_run(s3, tmp_path):
    # Large enough for several workers to share one object.
    objects = sample_objects(padding=9000)
    s3.put(objects)
    assert_run_matches_a_local_one(s3.url, objects, tmp_path)


def test_a_run_from_gcs_gives_the_bytes_of_a_local_run(tmp_path):
    objects = sample_objects(padding=1000)
    with gcs_server(objects | {SYMBOL_FILE: gzip.compress(SYMBOLS)}) as variables:
        assert_run_matches_a_local_one("gs://hangs", objects, tmp_path, **variables)


@pytest.mark.parametrize(("bucket", "cause"), [("private", "refused access"), ("typo", "no such bucket")])
def test_gcs_errors_name_their_cause(tmp_path, bucket, cause):
    with gcs_server({}) as variables:
        assert cause in command("run", "--pings", f"gs://{bucket}/pings", cwd=tmp_path, status=2, **variables).stderr


def test_profiles_are_read_from_a_bucket(s3, tmp_path):
    fixtures = Path(__file__).parents[1] / "fixtures" / "profiles"
    s3.put({"2026-04-01/calls.cpuprofile": (fixtures / "call_shape.cpuprofile").read_bytes()})
    dataset = open_dataset(tmp_path, "node", profiles=[s3.url])
    assert ingest(dataset).unreadable == {}
    assert build_raw_pings(dataset, DAY).pings == 1


def test_a_large_object_is_read_about_once_in_bounded_ranges(s3, tmp_path, monkeypatch):
    content = pings(3000, padding=9000)
    s3.put({"large.jsonl": content})
    sizes, fetch = [], S3File._fetch_range

    def counting(file, start, end):
        sizes.append(len(block := fetch(file, start, end)))
        return block

    monkeypatch.setattr(S3File, "_fetch_range", counting)
    dataset = open_dataset(tmp_path, pings=[f"{s3.url}/large.jsonl"])
    ingest(dataset)

    assert build_raw_pings(dataset, DAY).pings == 3000
    assert max(sizes) <= len(content) / 2
    assert len(sizes) < 2 * len(content) / RANGE_BYTES
    assert len(content) <= sum(sizes) < 1.3 * len(content)


def test_a_changed_object_adds_its_pings_and_a_removed_one_keeps_them(s3, tmp_path):
    dataset = open_dataset(tmp_path, pings=[s3.url.replace("s3:", "S3:") + "/"])

    def read():
        return ingest(dataset).files, build_raw_pings(dataset, DAY).pings

    s3.put({"a.jsonl": pings(3), "b.jsonl": pings(4)})
    assert [read(), read()] == [(2, 7), (0, 7)]
    s3.put({"a.jsonl": pings(2) + b"\n" * (len(pings(3)) - len(pings(2)))})
    assert read() == (1, 9)
    s3.remove("b.jsonl")
    assert read() == (0, 9)


def test_an_outage_in_the_middle_of_an_archive_is_not_taken_for_corruption(s3, tmp_path, monkeypatch):
    s3.put({"a.jsonl.gz": gzip.compress(pings(1000, padding=6000), 1)})
    dataset, fetch = open_dataset(tmp_path, pings=[s3.url]), S3File._fetch_range

    def failing(file, start, end):
        if start:
            raise ConnectionResetError("Connection reset by peer")
        return fetch(file, start, end)

    with monkeypatch.context() as outage:
        outage.setattr(S3File, "_fetch_range", failing)
        assert list(ingest(dataset).unreadable.values()) == ["the bucket s3://hangs failed (Connection reset by peer)"]
    assert ingest(dataset).unreadable == {}
    assert build_raw_pings(dataset, DAY).pings == 1000


def test_symbols_may_be_gzipped_or_missing_but_not_cut_off_or_empty(s3):
    packed, bucket, into = gzip.compress(SYMBOLS), SymbolBucket(f"{s3.url}/symbols"), io.BytesIO()
    s3.put({SYMBOL_FILE: packed}, ContentEncoding="gzip")
    assert bucket.download(MODULE, into)
    assert into.getvalue() == SYMBOLS
    other = Module("other.pdb", XUL[1])
    assert not bucket.download(other, io.BytesIO())
    for content, cause in ((packed[:-12], "cut off"), (b"", "is empty")):
        s3.put({SYMBOL_FILE: content})
        with pytest.raises(HangAssetsError, match=rf"symbols for xul\.pdb.*{cause}"):
            bucket.download(MODULE, io.BytesIO())


def test_a_listing_goes_past_its_first_page(s3, tmp_path):
    names = [f"{number:04}.jsonl" for number in range(1001)]
    s3.put(dict.fromkeys(names, b"{}"))
    assert [file.location for file in list_files(s3.url, tmp_path)] == [f"{s3.url}/{name}" for name in names]


@pytest.mark.parametrize("path", ["", "/symbols"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("typo", "no such bucket"), ("denied", "refused access"), ("bad key", "refused access"), ("down", "connect")],
)
def test_a_bucket_that_cannot_be_read_never_passes_for_an_empty_one(s3, tmp_path, fault, cause, path):
    s3.put({SYMBOL_FILE: SYMBOLS})
    url = ("s3://typo" if fault == "typo" else s3.url if path else "s3://hangs") + path
    faults = {"denied": {"key": STRANGER}, "bad key": {"key": "unknown"}, "down": {"port": free_ports(1)[0]}}
    s3.connect(**faults.get(fault, {}))
    with pytest.raises(UsageError, match=cause):
        require_place(url)
    with pytest.raises(FileNotFoundError if fault == "typo" else UsageError):
        list_files(url, tmp_path)
    with pytest.raises(HangAssetsError, match=cause):
        SymbolBucket(url).download(MODULE, io.BytesIO())


@pytest.mark.parametrize("url", ["s3://key:hunter2@hangs/pings", "s3://", "ftp://hangs/pings"])
def test_unusable_urls_are_refused_without_repeating_them(s3, url):
    with pytest.raises(UsageError, match="s3://") as error:
        require_place(url)
    assert "hunter2" not in str(error.value)


def test_a_missing_extra_names_the_install_command(s3, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[s3\]'"):
        require_place(s3.url)
