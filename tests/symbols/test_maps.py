"""Source maps and ProGuard mappings give minified functions their names back."""

import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hang_assets.errors import HangAssetsError, MissingExtraError
from hang_assets.pipeline.daily.health import check_processed_profile
from hang_assets.planning.days import look_for_symbols
from hang_assets.symbols.stores import SymbolStores
from tests.support.identities import call, named_stacks, processed, profile_bytes
from tests.support.pings import DATE
from tests.support.stores import DAY, build_days, daily_file, totals_by_stack
from tests.support.symbol_server import symbol_server

MAPS = Path(__file__).parents[1] / "fixtures/maps"
FUNCTIONS = {
    *("spin", "arrow", "expression", "later", "laterArrow", "counted", "generic", "Basket", "total", "get weight"),
    *("#hidden", "reveal", "make", "field", "shorthand", "property", "mapped", "handle", "(anonymous)"),
}
SOURCE = " src/function_forms.ts"


def stacks_of(bundler, url="file:///srv/shop/dist/app.js", shift=0):
    frames = json.loads((MAPS / f"{bundler}.frames.json").read_text())
    return [[call(name, url, line, column + shift)] for line, column, name in frames]


def put(folder, path, name="esbuild.js.map"):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(MAPS / name, folder / path))


def mapped(store, stacks):
    with closing(SymbolStores([str(store)], Path(store if isinstance(store, Path) else "") / "cache", 0, 1)) as stores:
        return {name.removesuffix(SOURCE) for (name,) in named_stacks(*stacks, stores=stores) if name.endswith(SOURCE)}


@pytest.mark.parametrize("bundler", ["esbuild", "terser"])
def test_each_way_to_write_a_function(tmp_path, bundler):
    put(tmp_path, "app.js.map", f"{bundler}.js.map")
    assert mapped(tmp_path, stacks_of(bundler)) == FUNCTIONS


def test_without_a_map_the_letters_of_a_minified_script_are_one_function_and_its_properties_keep_their_names():
    bundle, plain = "file:///app/app.js", "file:///app/plain.js"
    names = ["a", "X$e", "#t", "i.e", "i.legacy", "add"]
    stacks = [[call(name, bundle, 1, 200 + n)] for n, name in enumerate(names)] + [[call("a", plain, 9, 9)]]
    assert [name for (name,) in named_stacks(*stacks)] == [
        *["(minified) app.js"] * 4,
        "legacy app.js",
        "add app.js",
        "a plain.js",
    ]
    assert named_stacks([stacks[0][0], call("", bundle, 1, 300)]) == [["(minified) app.js", "(anonymous) app.js"]]


def test_a_map_without_its_sources(tmp_path):
    content = json.loads((MAPS / "esbuild.js.map").read_text())
    (tmp_path / "app.js.map").write_text(json.dumps(content | {"sourcesContent": None}), encoding="utf-8-sig")
    assert mapped(tmp_path, stacks_of("esbuild")) == FUNCTIONS - {"Basket"}


@pytest.mark.parametrize(
    ("url", "path", "is_found"),
    [
        ("file:///srv/shop/releases/9f2c41d/dist/app.js", "9f2c41d/dist/app.js.map", True),
        ("file:///srv/shop/releases/9f2c41d/dist/app.js", "e07ab35/dist/app.js.map", False),
        ("https://me:pw@shop.example/assets/app.js?v=1", "assets/app.js.map", True),
        ("C:\\shop\\dist\\app.js", "dist/app.js.map", True),
        ("https://shop.example/assets/app-B3xk9QaZ.js", "any/folder/app-B3xk9QaZ.js.map", True),
        ("file:///app/node_modules/ajv/index.js", "index.js.map", False),
        ("/app/../app.js", "../app.js.map", False),
    ],
)
def test_where_a_map_is_found(tmp_path, url, path, is_found):
    (tmp_path / "maps").mkdir()
    put(tmp_path / "maps", path)
    assert bool(mapped(tmp_path / "maps", stacks_of("esbuild", url))) == is_found


def test_a_server_is_asked_about_minified_scripts_only(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path, "dist/app.js.map")
    with symbol_server(tmp_path) as server:
        assert mapped(server.url, [*stacks_of("esbuild"), [call("f", "file:///app/plain.js", 9, 9)]]) == FUNCTIONS
    assert not any("plain" in path for path, _ in server.requests)


@pytest.mark.parametrize("shift", [7, 23, 51, 130])
def test_the_map_of_another_build_is_not_used(tmp_path, shift, caplog):
    put(tmp_path, "app.js.map")
    assert mapped(tmp_path, stacks_of("esbuild", shift=shift)) == set()
    assert "app.js.map is not of the build that was recorded" in caplog.text


@pytest.mark.parametrize(
    ("name", "stack"), [("app.js.map", stacks_of("esbuild")[1]), ("mapping.txt", ["a.a.a"])], ids=["map", "mapping"]
)
def test_a_damaged_map_is_named(tmp_path, name, stack):
    (tmp_path / name).write_text('{"version": 3, "mappi')
    with pytest.raises(HangAssetsError, match=f"{name}.*Replace or remove it"):
        mapped(tmp_path, [stack])


def test_the_extra_is_asked_for_only_when_there_is_a_map(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "symbolic.exceptions", None)
    assert mapped(tmp_path, stacks_of("esbuild")) == set()
    put(tmp_path, "app.js.map")
    with pytest.raises(MissingExtraError, match="'maps'"):
        mapped(tmp_path, stacks_of("esbuild"))


@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
def test_a_proguard_mapping(tmp_path, line_end):
    (tmp_path / "mapping.txt").write_text((MAPS / "mapping.txt").read_text().replace("\n", line_end))
    frames = ["a.a.a:2", "a.a.a:4", "a/a.b_[j]", "a.a.a", "a.a.kept", "a.b.a(I)V", "a.b.b", "java.lang.Thread.run"]
    stores = SymbolStores([str(tmp_path)], tmp_path, 0, 1)
    assert named_stacks(*([frame] for frame in frames), stores=stores) == [
        ["com.shop.Cart.total"],
        ["com.shop.Cart.total", "com.shop.Tax.rate"],
        ["com/shop/Cart.only"],
        ["com.shop.Cart.<obfuscated>"],
        ["com.shop.Cart.kept"],
        ["com.shop.Plain.run"],
        ["com.shop.Plain.<obfuscated>"],
        ["java.lang.Thread.run"],
    ]
    functions = processed(["a.a.a:2"], stores=stores).functions
    assert (functions.files.to_pylist(), functions.lines.to_pylist()) == (["Cart.kt"], [11])


def test_each_release_has_its_map_which_may_come_late_and_need_not_stay(tmp_path):
    for release, bundler in (("1", "esbuild"), ("2", "terser")):
        (folder := tmp_path / DATE / f"release={release}").mkdir(parents=True)
        (folder / "a.cpuprofile").write_bytes(profile_bytes(*stacks_of(bundler)))
    put(tmp_path / "maps", "1/app.js.map")

    def build():
        dataset = build_days(tmp_path, "app", profiles=[str(tmp_path / DATE)], symbols=[str(tmp_path / "maps")])
        names = {name.partition(" dist/")[0].partition(" src/")[0] for name in totals_by_stack(daily_file(dataset))}
        return dataset, names, {check.name: check for check in check_processed_profile(dataset, DAY)}["symbol_coverage"]

    dataset, names, coverage = build()
    assert names > FUNCTIONS
    assert not coverage.passed
    assert "app.js.map" in coverage.summary
    assert look_for_symbols(dataset, [DAY]) == []
    put(tmp_path / "maps", "release=2/dist/app.js.map", "terser.js.map")
    assert look_for_symbols(dataset, [DAY]) == [DAY]
    for _ in range(2):
        _, names, coverage = build()
        assert (names, coverage.passed) == (FUNCTIONS, True)
        for path in (tmp_path / "maps").rglob("*.map"):
            path.unlink()

    next(dataset.store.root.rglob("mapped_frames.parquet")).write_bytes(b"PAR1")
    with pytest.raises(HangAssetsError, match=r"mapped_frames\.parquet is lost or damaged.*app\.js\.map"):
        build()
