import gzip
import itertools
import logging
import shutil
import time
from email.utils import formatdate

import pytest

from hang_assets.errors import HangAssetsError, UsageError
from hang_assets.planning.days import due_days, look_for_symbols
from hang_assets.queries.status import dataset_status
from hang_assets.symbols import server as server_module
from hang_assets.symbols.cache import SymbolCache
from hang_assets.symbols.module import Module
from hang_assets.warehouse.records import ProcessedRecord, read_record
from tests.support.pings import XUL, hang, ping, symbol_text, write_pings, write_symbols
from tests.support.stores import DAY, build_days, daily_file, open_dataset, published_bytes, totals_by_stack
from tests.support.symbol_server import symbol_server

WRONG = symbol_text("FUNC 0 10 0 Wrong()").encode()
FAULTS = {
    "server error": (503,),
    "too many requests": (429, b"", {"Retry-After": "1"}),
    "a page": (200, b"<html>Sign in</html>"),
    "a message": (200, b'{"error": "quota"}'),
    "nothing": (200,),
    "a cut body": (200, WRONG, {"Content-Length": len(WRONG) + 9}),
    "a cut body of no stated length": (200, WRONG[:-3], {"Content-Length": None}),
    "a cut archive": (200, gzip.compress(WRONG)[:-9], {"Content-Encoding": "gzip"}),
}
LASTING_FAULTS = FAULTS | {"forbidden": (403,), "bad request": (400,), "a loop": (302, b"", {"Location": "/again"})}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(server_module, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(server_module, "LONGEST_WAIT_SECONDS", 0.002)
    monkeypatch.setattr(server_module, "LONGEST_ASKED_WAIT_SECONDS", 0.002)
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(1))])
    write_symbols(tmp_path / "served", "FUNC 0 10 0 Work()")
    return tmp_path


def stacks(folder, *symbols, **settings):
    return sorted(totals_by_stack(daily_file(build_days(folder, symbols=list(map(str, symbols)), **settings))))


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_passing_fault_is_retried(folder, fault):
    with symbol_server(folder / "served", [fault, fault]) as server:
        assert stacks(folder, server.url) == ["Work()@xul"]
    assert {agent for _, agent in server.requests} == {"hang-assets"}


@pytest.mark.parametrize("fault", LASTING_FAULTS.values(), ids=LASTING_FAULTS)
def test_a_lasting_fault_fails_the_day_and_is_not_cached(folder, fault):
    with symbol_server(folder / "served", itertools.repeat(fault)) as server:
        with pytest.raises(HangAssetsError, match=r"symbol server http://127\.0\.0\.1.*xul\.pdb") as caught:
            stacks(folder, server.url.replace("//", "//user:secret@"))
        assert "secret" not in str(caught.value)
    assert published_bytes(folder / "out") == {}
    assert list((folder / "out/cache/symbols").iterdir()) == []


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "x-gzip"}, {"Content-Length": None}])
def test_gzip_is_known_by_its_content(folder, headers):
    packed = gzip.compress(symbol_text("FUNC 0 10 0 Packed()").encode())
    with symbol_server(folder / "served", [(200, packed, headers)]) as server:
        assert stacks(folder, server.url) == ["Packed()@xul"]


@pytest.mark.parametrize(
    ("name", "debug_id"), [("hook[1].dll", "AB"), ("h\u00f6\u00f6k.dll", "AB"), ("hook.dll", "NOT-HEX")]
)
def test_a_400_for_a_name_that_mozilla_cannot_store_means_no_symbols(folder, name, debug_id):
    write_pings(folder / "pings/a.jsonl", [ping(hang(1), modules=[[name, debug_id]])])
    with symbol_server(folder / "served", [(400,)]) as server:
        assert stacks(folder, server.url) == [f"<unsymbolicated>@{name}"]
    assert len(server.requests) == 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_server_is_left_alone_for_as_long_as_it_asks(folder, monkeypatch, as_date):
    waits, now = [], int(time.time())
    monkeypatch.setattr(server_module, "LONGEST_ASKED_WAIT_SECONDS", 60)
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(time, "sleep", waits.append)
    asked = [formatdate(now + seconds, usegmt=True) if as_date else seconds for seconds in (30, 3600)]
    with symbol_server(folder / "served", [(429, b"", {"Retry-After": after}) for after in asked]) as server:
        assert stacks(folder, server.url) == ["Work()@xul"]
    assert waits == [30, 60]


def test_no_url_is_logged(folder, caplog):
    with caplog.at_level(logging.INFO), symbol_server(folder / "served") as server:
        assert stacks(folder, server.url.replace("//", "//user:secret@")) == ["Work()@xul"]
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    "url", ["http://", "http://user:secret@127.0.0.1:port/", "http://127.0.0.1:1/secret@host", "http://127.0.0.1:99999"]
)
def test_an_unusable_url_is_refused_without_repeating_it(folder, url):
    with pytest.raises(UsageError, match="Write a symbol server as") as caught:
        stacks(folder, url)
    assert "secret" not in str(caught.value)


def test_an_unusable_proxy_is_named(folder, monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1")
    with symbol_server(folder / "served") as server, pytest.raises(UsageError, match="PROXY"):
        stacks(folder, server.url)


def test_a_404_is_counted_and_asked_again(folder):
    with symbol_server(folder / "later") as server:
        assert stacks(folder, server.url) == ["<unsymbolicated>@xul"]
        dataset = open_dataset(folder, symbols=[server.url])
        processed = read_record(dataset.store, ProcessedRecord, DAY)
        assert (processed.symbols.missing_count, processed.coverage["Windows"].share) == (1, 0)
        assert look_for_symbols(dataset, [DAY]) == []
        (folder / "served").rename(folder / "later")
        assert look_for_symbols(dataset, [DAY]) == [DAY]
        assert stacks(folder, server.url) == ["Work()@xul"]


def test_stores_are_asked_in_order(folder):
    (folder / "empty").mkdir()
    write_symbols(folder / "last", "FUNC 0 10 0 Wrong()")
    with symbol_server(folder / "served") as server:
        assert stacks(folder, folder / "empty", server.url, folder / "last") == ["Work()@xul"]


def test_a_redo_asks_only_for_what_is_unresolved(folder):
    system = ["a b#?%.dll", "AB"]
    write_pings(folder / "pings/b.jsonl", [ping(hang(0x999)), ping(hang(1), modules=[system])])
    with symbol_server(folder / "served") as server:
        first = stacks(folder, server.url)
        shutil.rmtree(folder / "out/cache")
        server.requests.clear()
        assert stacks(folder, server.url, rules="firefox-classic") == first
    assert [path for path, _ in server.requests] == ["/a%20b%23%3F%25.dll/AB/a%20b%23%3F%25.dll.sym"]
    assert stacks(folder, server.url, rules="firefox") == first


def test_a_folder_that_is_gone_is_not_taken_for_missing_symbols(folder):
    with pytest.raises(HangAssetsError, match="is gone"):
        stacks(folder, folder / "nowhere")


@pytest.mark.parametrize(
    "module", [["../served/xul.pdb", XUL[1]], ["a\\b", "C"], ["a", ".."], [".", "C"], ["a\0", "C"]]
)
def test_an_unsafe_module_is_never_asked_for(folder, module):
    write_pings(folder / "pings/a.jsonl", [ping(hang(1), modules=[module])])
    with symbol_server(folder / "served") as server:
        assert stacks(folder, server.url, folder / "served") == [f"<unsymbolicated>@{module[0].removesuffix('.pdb')}"]
    assert server.requests == []


def test_the_cache_drops_what_was_used_least_recently(tmp_path):
    cache = SymbolCache(tmp_path, max_bytes=65)
    a, b, c, huge = (Module(name, "1") for name in "abcd")

    def add(module, size):
        with cache.add(module, lambda file: bool(file.write(b"x" * size))) as file:
            return file.read().count(b"x")

    assert (add(a, 10), add(b, 10)) == (10, 10)
    cache.open(a).close()
    assert (add(c, 10), add(huge, 99)) == (10, 99)
    assert [bool(cache.open(module)) for module in (a, b, c, huge)] == [True, False, True, False]


@pytest.mark.parametrize("header", [b"MODULE\n", b"\0\0garbage\n", b"INFO CODE_ID 1\n"])
def test_a_file_with_a_broken_header_is_missing_and_stays_so(folder, header):
    next((folder / "served").rglob("*.sym")).write_bytes(header + b"FUNC 0 10 0 Wrong()\n")
    with symbol_server(folder / "served") as server:
        assert stacks(folder, server.url) == ["<unsymbolicated>@xul"]
        assert look_for_symbols(open_dataset(folder, symbols=[server.url]), [DAY]) == []


@pytest.mark.parametrize("damage", [lambda text: text[:70], lambda text: text.replace(b"More", b"Mare"), bytes.lower])
def test_a_damaged_file_in_the_cache_is_downloaded_again(folder, damage):
    write_symbols(folder / "served", "FUNC 0 10 0 Work()", "FUNC 10 10 0 More()")
    with symbol_server(folder / "served") as server:
        stacks(folder, server.url)
        (cached,) = (folder / "out/cache/symbols").iterdir()
        cached.write_bytes(damage(cached.read_bytes()))
        write_pings(folder / "pings/b.jsonl", [ping(hang(0x11))])
        assert stacks(folder, server.url) == ["More()@xul", "Work()@xul"]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_lost_answers_are_asked_for_again_or_else_the_day_stays_as_it_was(folder, damage):
    stacks(folder, folder / "served")
    published, (answers,) = published_bytes(folder / "out"), (folder / "out").rglob("symbols.parquet")
    damage(answers)
    assert [day.reason for day in due_days(open_dataset(folder, symbols=[str(folder / "served")]))] == ["files removed"]
    assert stacks(folder, folder / "served") == ["Work()@xul"]

    damage(answers)
    shutil.rmtree(folder / "served" / XUL[0])
    for results in ("processed_profile", "hotspot_history"):
        with pytest.raises(HangAssetsError, match=rf"symbols\.parquet is lost.*xul\.pdb.*Restore.*delete.*{results}"):
            stacks(folder, folder / "served")
        assert published_bytes(folder / "out") == published
        shutil.rmtree(folder / "out/warehouse/firefox" / results)
    assert stacks(folder, folder / "served") == ["<unsymbolicated>@xul"]


def test_a_day_with_frames_that_could_have_a_map_is_redone_after_the_symbol_folder_is_gone(tmp_path):
    (tmp_path / "in/2026-04-01").mkdir(parents=True)
    (tmp_path / "in/2026-04-01/a.folded").write_text("shop.Main.run;shop.Cart.total 3\n")
    (symbols := tmp_path / "maps").mkdir()
    places = {"profiles": [str(tmp_path / "in")], "symbols": [str(symbols)]}
    build_days(tmp_path, "app", **places)
    symbols.rmdir()
    assert [day.total for day in dataset_status(build_days(tmp_path, "app", **places))] == [3]
