"""The manual's links lead somewhere, and its examples fit the product. `service/test_readme.py` runs the README."""

import re
import shlex

import pytest
import typer

from hang_assets.cli.app import app
from hang_assets.queries.top import top_hotspots
from hang_assets.settings import read_settings_file
from hang_assets.stacks.rules import load_rules
from tests.support.manual import ROOT, blocks
from tests.support.pings import write_pings, write_symbols
from tests.support.stores import build_days

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
SOURCE_FOLDERS = ("hang_assets", "monitor", "benchmarks", "deploy", ".ci")


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def exists(folder, link):
    """GitHub makes a heading's anchor by dropping its punctuation, and putting hyphens for its spaces."""
    name, _, anchor = link.partition("#")
    target = folder / name
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", prose(target))
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\((?!https://)([^)]+)\)", prose(page))
    return [page.name + link if link.startswith("#") else link for link in found]


def test_every_link_leads_to_a_file_and_heading():
    assert [(page.name, link) for page in PAGES for link in links(page) if not exists(page.parent, link)] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(links(ROOT / "README.md"))


def test_every_pointer_from_the_code_leads_to_a_page():
    files = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix != ".pyc"]
    text = "".join(path.read_text(errors="replace") for path in files if path.is_file())
    pointers = set(re.findall(r"(?<![\w/])docs/[\w./-]+\.(?:md|json)(?:#[\w-]+)?", text))
    assert pointers
    assert [pointer for pointer in pointers if not exists(ROOT, pointer)] == []


def test_every_command_has_the_flags_that_the_manual_gives_it():
    group = typer.main.get_command(app)
    script = "".join(block for page in PAGES for block in blocks(page.read_text(), "sh"))
    lines = re.findall(r"(?m)^hang-assets ([^>\n]*)", script)
    assert lines
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        command = group.get_command(typer.Context(group), name)
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in arguments if word.startswith("-")} <= flags, line


@pytest.mark.parametrize("page", [page for page in MANUAL if "```toml" in page.read_text()], ids=lambda page: page.name)
def test_every_settings_and_rules_file_is_valid(page, tmp_path):
    for block in blocks(page.read_text(), "toml"):
        (path := tmp_path / "example.toml").write_text(block)
        assert load_rules(str(path)) if page.name == "rules.md" else read_settings_file(path)


def test_firefoxs_example_ping_reaches_top(tmp_path):
    (example,) = blocks((ROOT / "docs/firefox.md").read_text(), "json")
    write_pings(tmp_path / "pings/a.json", [example.encode()])
    write_symbols(tmp_path / "symbols", "FUNC 1a00 100 0 Reflow()")
    (hotspot,) = top_hotspots(build_days(tmp_path), None, None, 5)
    assert hotspot.total == 412


def test_the_example_of_mozillas_python_interface_holds():
    (example,) = blocks((ROOT / "docs/firefox.md").read_text(), "python")
    assert "\nassert " in example
    exec(example, {})
