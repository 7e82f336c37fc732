"""What pyproject.toml declares is what the code imports, and each version is written once."""

import re
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]

# Each of these is loaded by another dependency, because of this text in this file.
USED_INDIRECTLY = {
    "dagster-postgres": ("postgres:", "deploy/dagster.yaml"),
    "dagster-webserver": ("dagster-webserver", "deploy/compose.yaml"),
    "python-multipart": ("MultiPartParser(", "hang_assets/collector/app.py"),
}
_IMPORT = re.compile(r'(?m)^ *from ([\w.]+) import |^ *import ([\w.]+)(?: as \w+)?(?:  #.*)?$|"(tree_sitter_\w+)\.')


def imported_modules():
    source = "".join(path.read_text() for path in (ROOT / "hang_assets").rglob("*.py"))
    modules = {"".join(groups) for groups in _IMPORT.findall(source)}
    # Python 3.14 has `compression` in place of `backports`.
    others = {"hang_assets", "backports" if sys.version_info >= (3, 14) else "compression", *sys.stdlib_module_names}
    return {module for module in modules if module.partition(".")[0] not in others}


def modules_by_dependency(modules):
    lines = [*PROJECT["dependencies"], *(line for name, own in EXTRAS.items() if name != "all" for line in own)]
    names = [each.name for each in map(Requirement, lines) if not each.marker or each.marker.evaluate()]
    files = {name: "\n" + distribution(name).read_text("RECORD") for name in names}
    paths = {module: [f"\n{module.replace('.', '/')}{end}" for end in "/."] for module in modules}
    return {
        name: {module for module in modules if any(path in files[name] for path in paths[module])} for name in names
    }


def test_every_import_is_declared_and_every_dependency_is_used():
    modules = imported_modules()
    provided = modules_by_dependency(modules)
    assert modules - set().union(*provided.values()) == set()
    assert {name for name, own in provided.items() if not own} == USED_INDIRECTLY.keys()
    assert [name for name, (text, file) in USED_INDIRECTLY.items() if text not in (ROOT / file).read_text()] == []


def test_all_has_every_extra():
    assert Requirement(*EXTRAS["all"]).extras == EXTRAS.keys() - {"all"}


def test_the_changelog_opens_with_this_version():
    assert re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())[1] == PROJECT["version"]
