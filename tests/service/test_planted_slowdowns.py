"""A small program is recorded by the real tools, before and after one function gets five times the work."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.stores import command

pytestmark = pytest.mark.service
PROGRAMS = Path(__file__).parents[1] / "fixtures/programs"
RECORDINGS = 6


def shell(line, folder):
    subprocess.run(line, shell=True, cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("build", "record", "function"),
    [
        pytest.param(
            "CGO_ENABLED=0 go build -o shop {programs}/shop.go",
            "./shop {rounds} all && mv all/cpu/1.pb.gz {file}",
            "main.applyDiscount",
            id="go",
        ),
        pytest.param(
            "javac -d . {programs}/Checkout.java",
            "java -XX:StartFlightRecording=settings=profile,filename={file} -cp . Checkout {rounds}",
            "Checkout.applyDiscount",
            id="jvm",
        ),
        pytest.param(
            "cc -g -O0 -o shop {programs}/shop.c",
            "perf record -g -N -e cpu-clock -F 499 -o data ./shop {rounds} && perf script --header -i data > {file}",
            "apply_discount",
            id="perf",
        ),
    ],
)
def test_diff_names_the_function(tmp_path, build, record, function):
    shell(build.format(programs=PROGRAMS), tmp_path)
    for number in range(RECORDINGS):
        for side, rounds in [("before", 15), ("after", 75)]:
            (tmp_path / side).mkdir(exist_ok=True)
            shell(record.format(rounds=rounds, file=f"{side}/{number}"), tmp_path)
    changes = json.loads(command("diff", "before", "after", "--json", cwd=tmp_path).stdout)["changes"]
    assert (changes[0]["kind"], changes[0]["function"]) == ("regression", function)
