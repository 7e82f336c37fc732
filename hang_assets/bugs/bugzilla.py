"""Fetch the bugs whose whiteboard has a `[bhr:…]` tag, open or closed, from Bugzilla's REST search."""

import datetime as dt
import time

import msgspec
from msgspec import Struct

from hang_assets.errors import HangAssetsError

PAGE_BUGS = 500
TIMEOUT_SECONDS, LONGEST_SECONDS = 10, 60


class BugzillaBug(Struct):
    id: int
    summary: str = ""
    status: str = ""
    resolution: str | None = None
    whiteboard: str = ""
    cf_last_resolved: dt.datetime | None = None
    """This is a field of Mozilla's own Bugzilla. Others leave it out."""


class _Page(Struct):
    bugs: list[BugzillaBug]


def fetch_tagged_bugs(url: str) -> list[BugzillaBug]:
    """`url` is that of the site, or of its `rest/bug`. A query in it narrows the search."""
    import httpx  # Most runs name no server, and should not wait for this.

    bugs: dict[int, BugzillaBug] = {}
    deadline = time.monotonic() + LONGEST_SECONDS
    try:
        given = httpx.URL(url)
        site = given.path.rstrip("/").removesuffix("/rest/bug").removesuffix("/rest")
        search = given.copy_with(path=f"{site}/rest/bug").copy_merge_params(
            {"whiteboard": "[bhr:", "include_fields": ",".join(BugzillaBug.__struct_fields__), "order": "bug_id"}
        )
        with httpx.Client(
            timeout=TIMEOUT_SECONDS, follow_redirects=True, headers={"User-Agent": "hang-assets"}
        ) as client:
            # A server may cap the page below our limit, so only a page with nothing new is the last.
            while time.monotonic() < deadline:
                response = client.get(search.copy_merge_params({"limit": PAGE_BUGS, "offset": len(bugs)}))
                if response.status_code != httpx.codes.OK:
                    raise HangAssetsError(f"it answered {response.status_code}")
                page = {bug.id: bug for bug in msgspec.json.decode(response.content, type=_Page).bugs}
                if page.keys() <= bugs.keys():
                    return sorted(bugs.values(), key=lambda bug: bug.id)
                bugs |= page
    except msgspec.DecodeError as error:
        raise HangAssetsError(f"its answer is not a list of bugs ({error})") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # The error's own text may quote the URL, and that an API key.
        raise HangAssetsError(f"it cannot be reached ({type(error).__name__})") from None
    raise HangAssetsError(f"it took more than {LONGEST_SECONDS} s")
