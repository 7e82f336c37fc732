"""The public surface is `surface.txt`. A line may be added to it on purpose; none may change or go."""

import inspect
import re
from pathlib import Path

import msgspec
import typer

import hang_assets
import hang_monitor
from hang_assets.alerts.events import Event
from hang_assets.cli.app import app
from hang_assets.collector.app import collector_app
from hang_assets.collector.datasets import Datasets
from hang_assets.collector.tokens import upload_token
from hang_assets.history.finding import Finding
from hang_assets.history.judging.verdict import Verdict
from hang_assets.queries.diff import Diff
from hang_assets.queries.status import DayStatus, Stragglers
from hang_assets.queries.top import TopHotspot
from hang_assets.settings import Settings
from hang_assets.sources.pings.reports import REPORT_FORMAT
from hang_assets.stacks.measures import MEASURES
from hang_assets.stacks.naming import hotspot_id, id_text
from hang_assets.stacks.rules import Rules
from hang_assets.warehouse.format import prepare_store
from hang_monitor.__main__ import _parser as monitor_parser

PACKAGE = Path(hang_assets.__file__).parent
JSON = {
    "status": DayStatus,
    "alerts": Event,
    "stragglers": Stragglers,
    "top": TopHotspot,
    "findings": Finding,
    "verdict": Verdict,
    "diff": Diff,
}


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            spelled = " ".join(parameter.opts) if parameter.opts[0].startswith("-") else parameter.metavar
            yield f"command {name} {spelled}" + (" (required)" if parameter.required else "")


def monitor_flags():
    for action in monitor_parser()._actions:
        yield from (f"monitor {flag}" for flag in action.option_strings if action.dest != "help")


def routes(out):
    datasets = Datasets(out, None)
    prepare_store(datasets.store)
    return [f"route {route.path_format}" for route in collector_app(datasets, upload_token(datasets.store)).routes]


def python_names():
    functions = {name: getattr(hang_assets, name) for name in hang_assets.__all__ if name != "leaf_grouping"}
    functions |= {
        f"leaf_grouping.{n}": getattr(hang_assets.leaf_grouping, n) for n in hang_assets.leaf_grouping.__all__
    }
    functions |= {f"ProfileProcessor.{n}": f for n, f in vars(hang_assets.ProfileProcessor).items() if n[0] != "_"}
    functions |= {f"hang_monitor.{name}": getattr(hang_monitor, name) for name in hang_monitor.__all__}
    functions |= {f"hang_monitor.Profiler.{n}": f for n, f in vars(hang_monitor.Profiler).items() if n[0] != "_"}
    for name, function in functions.items():
        parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
        yield f"python {name}{inspect.Signature(parameters)}"


def keys(path, info):
    """Of a struct and all that it holds, with the words that a key may take."""
    if isinstance(info, msgspec.inspect.StructType):
        for field in info.fields:
            yield f"{path}.{field.encode_name}"
            yield from keys(f"{path}.{field.encode_name}", field.type)
    elif isinstance(info, msgspec.inspect.LiteralType):
        yield from (f"{path} = {value}" for value in info.values)
    for inner in (*getattr(info, "types", ()), getattr(info, "item_type", None), getattr(info, "value_type", None)):
        yield from keys(path, inner) if inner else ()


def dagster_names(out):
    definitions = hang_assets.build_definitions(out=out)
    graph = definitions.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.asset_key.to_user_string()} {key.name}" for key in graph.asset_check_keys)
    for kind in ("job", "schedule", "sensor"):
        yield from (f"{kind} {item.name}" for item in getattr(definitions, f"{kind}s"))


def optional_checks(folder):
    """These checks exist only where a dataset's settings ask for them."""
    (folder / "more.toml").write_text('[datasets.app]\npings = "a"\nbudget = 1\n[datasets.cpu]\nprofiles = "b"\n')
    graph = hang_assets.build_definitions(out=folder / "more", config=folder / "more.toml").resolve_asset_graph()
    return {f"check firefox/{key.asset_key.path[-1]} {key.name}" for key in graph.asset_check_keys}


def surface(out):
    models = {"settings": Settings, "rules": Rules} | {f"json {name}": model for name, model in JSON.items()}
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    return {
        *commands(),
        *python_names(),
        *dagster_names(out),
        *optional_checks(out),
        *monitor_flags(),
        *routes(out / "collected"),
        f"format {REPORT_FORMAT}",
        *(line for name, model in models.items() for line in keys(name, msgspec.inspect.type_info(model))),
        *(f"settings.datasets.measure = {name}" for name in MEASURES),
        *(f"preset {path.stem}" for path in PACKAGE.glob("stacks/rules/presets/*.toml")),
        *(f"environment {name}" for name in re.findall(r'"(HANG_ASSETS_\w+)"', source)),
        f"hotspot id of nsFoo::Bar {id_text(hotspot_id('nsFoo::Bar'))}",
    }


def test_the_public_surface_is_as_pinned(tmp_path):
    assert surface(tmp_path) == set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_the_docs_list_every_flag():
    page = (Path(__file__).parents[2] / "docs" / "compatibility.md").read_text()
    assert {flag for line in commands() for flag in re.findall(r"--[\w-]+", line) if f"`{flag}`" not in page} == set()
