"""List the files of the page itself, which are under web/."""

from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from hang_assets.storage.files import fingerprint

APP_FOLDER = "app"
WEB = Path(__file__).with_name("web")
_ENTRY = "index.html"


def page_files() -> dict[str, Path]:
    """Say where each file is now, by its path in the site. The entry comes last, so that it never precedes the rest."""
    parts = sorted(path for path in WEB.rglob("*") if path.suffix in (".js", ".css", ".svg"))
    files = {f"{APP_FOLDER}/{path.relative_to(WEB).as_posix()}": path for path in parts}
    return files | {_ENTRY: WEB / _ENTRY}


@cache
def page_version() -> str:
    """Return a digest of the page, so that an upgrade which changes it has it published again."""
    return fingerprint({name: xxh3_64_hexdigest(path.read_bytes()) for name, path in page_files().items()})
