"""Pack a comparison into one HTML file. It holds the page's own modules and styles, so it works as Compare does."""

import base64
import hashlib
import posixpath
import re
from collections.abc import Mapping

import msgspec

from hang_assets.dashboard.page_files import WEB

_ENTRY = "report.js"
_IMPORT = re.compile(r'^(import [^;]* from ")(\.[^"]+)', re.MULTILINE)
_STYLES = ("base", "layout", "views", "charts")


def standalone_page(report: Mapping[str, object]) -> bytes:
    """web/report.js says what the report holds."""
    style = "".join((WEB / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
    modules = _script_json({"imports": {path: _data_url(text) for path, text in _modules().items()}})
    start = f'import "{_ENTRY}";'
    policy = f"default-src 'none'; script-src data: {_digest(modules)} {_digest(start)}; style-src {_digest(style)}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Comparison · Hang Assets</title>
<style>{style}</style>
<main tabindex="-1"><p>This comparison needs JavaScript. If your CI server blocks that, download the file.</p></main>
<script id="report" type="application/json">{_script_json(report)}</script>
<script type="importmap">{modules}</script>
<script type="module">{start}</script>
</html>
""".encode()


def _modules() -> dict[str, str]:
    """Gather the entry and all that it imports. Each import is spelled from the top, as an import map needs."""
    found: dict[str, str] = {}

    def add(path: str) -> str:
        if path not in found:
            found[path] = ""
            found[path] = _IMPORT.sub(
                lambda match: match[1] + add(posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))),
                (WEB / path).read_text(encoding="utf-8"),
            )
        return path

    add(_ENTRY)
    return found


def _script_json(value: object) -> str:
    """No name in the data can end the script element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _data_url(module: str) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(module.encode()).decode()}"


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
