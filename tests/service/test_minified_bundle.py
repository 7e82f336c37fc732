"""A service is bundled by esbuild and recorded by Node, over releases that rename every minified function."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.stores import command

pytestmark = pytest.mark.service
ESBUILD = Path(__file__).parents[2] / "node_modules/.bin/esbuild"
FUNCTIONS = {"parseOrder": 6, "priceBasket": 4, "applyCoupons": 3, "renderReceipt": 5, "saveOrder": 4}
RECORDINGS = 5


def source(name, work):
    # Each is too long for V8 to inline, which would move its samples to its caller.
    padding = "".join(f"  if (seed === -{n}) console.log(seed, {n});\n" for n in range(1, 40))
    loop = f"  for (let i = 0; i < {work}e5; i++) seed = (Math.imul(seed, 31) + i) & 0xffffff;\n"
    return f"export function {name}(seed) {{\n{padding}{loop}  return seed;\n}}\n"


def record(folder, release, functions):
    (project := folder / "build" / release).mkdir(parents=True)
    (project / "src").mkdir()
    for name, work in functions.items():
        (project / f"src/{name}.js").write_text(source(name, work))
    imports = "".join(f'import {{ {name} }} from "./{name}.js";\n' for name in functions)
    calls = "".join(f"  seed = {name}(seed);\n" for name in functions)
    serve = f"function serve(seed) {{\n{calls}  return seed;\n}}\nfor (let n = 0; n < 120; n++) serve(n);\n"
    (project / "src/main.js").write_text(imports + serve)
    options = "--bundle", "--minify", "--sourcemap", "--platform=node", "--entry-names=app-[hash]", "--outdir=dist"
    subprocess.run([ESBUILD, "src/main.js", *options], cwd=project, check=True, capture_output=True)
    (bundle,) = project.glob("dist/*.js")
    (folder / "maps").mkdir(exist_ok=True)
    bundle.with_suffix(".js.map").rename(folder / "maps" / f"{bundle.name}.map")
    for _ in range(RECORDINGS):
        subprocess.run(["node", "--cpu-prof", f"--cpu-prof-dir={folder / release}", bundle], check=True)
    nodes = json.loads(next((folder / release).iterdir()).read_text())["nodes"]
    return {node["callFrame"]["functionName"] for node in nodes if "app-" in node["callFrame"]["url"]}


def test_identities_hold_and_a_slowdown_is_named(tmp_path):
    minified = record(tmp_path, "2026-04-01", FUNCTIONS)
    assert not minified & FUNCTIONS.keys()
    record(tmp_path, "2026-04-02", {"checkStock": 0} | FUNCTIONS)
    record(tmp_path, "2026-04-03", {"checkStock": 0} | FUNCTIONS | {"applyCoupons": 18})

    dates = [f"2026-04-0{day}" for day in (1, 2, 3)]
    command("run", *(f"--profiles={date}" for date in dates), "--symbols=maps", "--dataset=app", cwd=tmp_path)
    for date in dates:
        top = json.loads(command("top", "--json", "--date", date, cwd=tmp_path).stdout)
        assert {row["function"] for row in top} >= {f"{name} src/{name}.js" for name in FUNCTIONS}

    diff = command("diff", "./2026-04-01", "./2026-04-03", "--symbols=maps", "--json", cwd=tmp_path)
    change = json.loads(diff.stdout)["changes"][0]
    assert (change["kind"], change["function"]) == ("regression", "applyCoupons src/applyCoupons.js")
