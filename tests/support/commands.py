"""Running a command in this process, which is far quicker than starting one."""

import json

from typer.testing import CliRunner

from hang_assets.cli.app import app


def invoke(*arguments, status=0, **environment):
    """An error for users is raised as it is, so that a test can expect it."""
    done = CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def answer(*arguments, status=0):
    return json.loads(invoke(*arguments, "--json", status=status).stdout)
