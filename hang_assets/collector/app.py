"""The collector's three routes share one way of checking, reading, storing and answering a request."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from hang_assets.clock import parse_date
from hang_assets.collector import limits, pyroscope
from hang_assets.collector.datasets import Datasets, check_name
from hang_assets.collector.intake import Intake
from hang_assets.collector.limits import MIB, Expander, RateLimit, RefusedError, bad_request, too_large
from hang_assets.collector.tokens import TOKEN_VARIABLE, Token
from hang_assets.collector.writing import Lines, Writer
from hang_assets.errors import HangAssetsError, MissingExtraError, UnreadableInputError, UsageError
from hang_assets.sources.origins import MAX_LABEL_CHARACTERS, parse_label

log = logging.getLogger(__name__)

_READING_THREADS = 2
"""A large profile holds up only one of them. More would need more memory, and share one interpreter anyway."""
_MAX_FORM_PARTS = 8
_MAX_REASON_LENGTH = 500

ReadBody = Callable[[], Awaitable[bytes]]
Handler = Callable[[Request, ReadBody], Awaitable[Lines]]


def collector_app(datasets: Datasets, token: Token) -> Starlette:
    collector = _Collector(datasets, token)
    routes = [
        collector.route("/upload/{dataset:path}", collector.upload),
        collector.route("/ingest", collector.ingest),
        collector.route("/push.v1.PusherService/Push", collector.push, answer_type="application/proto"),
    ]
    app = Starlette(routes=routes)
    app.router.redirect_slashes = False
    return app


class _Collector:
    def __init__(self, datasets: Datasets, token: Token) -> None:
        self._token = token
        self._intake, self._writer = Intake(datasets), Writer(datasets.store)
        self._requests = RateLimit(limits.MAX_REQUESTS_PER_SECOND, "requests")
        self._readers = ThreadPoolExecutor(_READING_THREADS)
        self._bytes_in_flight = 0

    async def upload(self, request: Request, read_body: ReadBody) -> Lines:
        dataset = request.path_params["dataset"]
        check_name(dataset)
        labels = _query_labels(request)
        try:
            date = parse_date(labels.pop("date")) if "date" in labels else None
        except UsageError as error:
            raise bad_request(str(error)) from None
        body = await read_body()
        return await self._in_thread(lambda: self._intake.upload(dataset, body, labels, date))

    async def ingest(self, request: Request, read_body: ReadBody) -> Lines:
        sent = pyroscope.read_ingest(request.query_params, await _parts(request, await read_body()))
        return await self._in_thread(lambda: self._intake.from_agent([sent], Expander()))

    async def push(self, request: Request, read_body: ReadBody) -> Lines:
        body, expander = await read_body(), Expander()
        return await self._in_thread(
            lambda: self._intake.from_agent(pyroscope.read_push(expander.expand(body)), expander)
        )

    def route(self, path: str, handler: Handler, answer_type: str = "text/plain") -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                await self._store(request, handler)
            except RefusedError as refusal:
                return _refusal(request, refusal.status, str(refusal))
            except (UnreadableInputError, MissingExtraError) as error:
                return _refusal(request, HTTPStatus.BAD_REQUEST, f"it cannot be read: {error}")
            except (OSError, HangAssetsError) as error:
                # The message may name the store's files, which are none of the sender's business.
                _warn_once(f"Uploads cannot be stored: {error}")
                cause = getattr(error, "strerror", None) or "see the collector's log"
                return _refusal(request, HTTPStatus.SERVICE_UNAVAILABLE, f"it cannot be stored: {cause}")
            return Response(media_type=answer_type)

        return Route(path, endpoint, methods=["POST"])

    async def _store(self, request: Request, handler: Handler) -> None:
        if not self._token.admits(request.headers.get("authorization", "")):
            reason = f"send the collector's token ({TOKEN_VARIABLE}) as a Bearer token, or as Basic's password"
            raise RefusedError(HTTPStatus.UNAUTHORIZED, reason)
        self._requests.take(1)
        held = 0

        async def read_body() -> bytes:
            nonlocal held
            chunks = []
            _check_size(int(request.headers.get("content-length", 0)))
            try:
                async with asyncio.timeout(limits.MAX_BODY_SECONDS):
                    async for chunk in request.stream():
                        held += len(chunk)
                        self._bytes_in_flight += len(chunk)
                        _check_size(held)
                        if self._bytes_in_flight > limits.MAX_BYTES_IN_FLIGHT:
                            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too much is being uploaded at once")
                        chunks.append(chunk)
            except (TimeoutError, ClientDisconnect):
                raise RefusedError(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive in time") from None
            return b"".join(chunks)

        try:
            await self._writer.write(await handler(request, read_body))
        finally:
            self._bytes_in_flight -= held

    async def _in_thread(self, work: Callable[[], Lines]) -> Lines:
        return await asyncio.get_running_loop().run_in_executor(self._readers, work)


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        raise too_large(f"a body may be at most {limits.MAX_BODY_BYTES // MIB} MiB")


def _query_labels(request: Request) -> dict[str, str]:
    labels: dict[str, str] = {}
    for key, value in request.query_params.multi_items():
        label = parse_label(f"{key}={value}")
        if not label or labels.setdefault(*label) != label[1]:
            raise bad_request(f"write the label {key!r} once, as key=value, in {MAX_LABEL_CHARACTERS} characters")
    return labels


async def _parts(request: Request, body: bytes) -> dict[str, bytes]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/"):
        return {"profile": body}

    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(request.headers, stream(), max_files=_MAX_FORM_PARTS, max_fields=_MAX_FORM_PARTS)
    parser.spool_max_size = limits.MAX_BODY_BYTES
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise bad_request(f"the form is damaged: {error}") from None
    parts = {name: await part.read() for name, part in form.items() if isinstance(part, UploadFile)}
    await form.close()
    return parts


def _refusal(request: Request, status: HTTPStatus, reason: str) -> Response:
    reason = reason[:_MAX_REASON_LENGTH]
    headers = {"X-Content-Type-Options": "nosniff"}
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = 'Basic realm="uploads"'
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        headers["Retry-After"] = "5"
    # A sender hears the reason best on a connection that stays open, but then the rest of its body must be read.
    if int(request.headers.get("content-length", 2**63)) > MIB or status == HTTPStatus.REQUEST_TIMEOUT:
        headers["Connection"] = "close"
    # Most agents keep a refusal to themselves, so the operator must see it here.
    _warn_once(f"Refused an upload with {status.value}: {reason!r}")
    return PlainTextResponse(reason + "\n", status, headers)


@lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    log.warning("%s", message)
