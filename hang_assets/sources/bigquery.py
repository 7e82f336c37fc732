"""Read pings from BigQuery, a submission day at a time. Each row arrives as the JSON that an export would hold."""

import datetime as dt
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from hang_assets.errors import MissingExtraError
from hang_assets.settings import SAMPLE_SLICES, BigQuerySettings
from hang_assets.sources.pings.cutting import PIECE_BYTES, PingTexts
from hang_assets.storage.buckets import ServiceError

EMULATOR_VARIABLE = "BIGQUERY_EMULATOR_HOST"
"""The client library reads this itself."""

RETRY_SECONDS = 60
"""The library would go on for ten minutes, for each day, with ingestion locked."""
REQUEST_SECONDS = 180
JOB_SECONDS = 3600
SCRATCH_DATASET = "hang_assets_results"
SCRATCH_SECONDS = 3 * JOB_SECONDS
STREAMS = 4
"""Left to itself, BigQuery opens as many as it likes, and each holds a page in memory."""

# Fields are named one by one because BigQuery bills by column, and the full ping table has many more.
_SQL = """
SELECT TO_JSON_STRING(STRUCT(
  document_id,
  submission_timestamp,
  STRUCT(
    client_info.os AS os,
    client_info.os_version AS os_version,
    client_info.architecture AS architecture,
    client_info.app_build AS app_build,
    client_info.client_id AS client_id
  ) AS client_info,
  STRUCT(STRUCT(
    metrics.object.hangs_modules AS hangs_modules,
    metrics.object.hangs_reports AS hangs_reports
  ) AS object) AS metrics
)) AS ping
FROM `{table}`
WHERE submission_timestamp >= @day_start AND submission_timestamp < @day_end
  AND ABS(MOD(FARM_FINGERPRINT(IFNULL(document_id, '')), @slices)) < @kept_slices
"""
_REMEDIES = {"bytesBilledLimitExceeded": "Raise max_bytes_billed", "accessDenied": "Check the account's roles"}


@dataclass(frozen=True)
class DayQuery:
    settings: BigQuerySettings
    day: dt.date
    """The table has one partition for each day of submission, in UTC."""

    @property
    def location(self) -> str:
        return f"bigquery://{self.settings.table_id}/{self.day}"

    @property
    def kept_slices(self) -> int:
        """The first slices are kept, so a larger sample holds every smaller one."""
        return round(self.settings.sample_fraction * SAMPLE_SLICES)

    @property
    def sample_fraction(self) -> float:
        return self.kept_slices / SAMPLE_SLICES


def require_client() -> None:
    try:
        import google.cloud.bigquery
        import google.cloud.bigquery_storage  # noqa: F401
    except ImportError:
        raise MissingExtraError("Reading from BigQuery", "bigquery") from None


def read_rows(query: DayQuery) -> Iterator[PingTexts]:
    """Stream the result, and write none of it to disk. This may raise ServiceError after some rows."""
    require_client()
    with (
        _explained(),
        _clients(query.settings.billing_project) as (client, storage_client),
        _result(query, client) as rows,
    ):
        if not rows.total_rows:
            return
        received = 0
        # Without a timeout, the library would not retry opening the streams, and would wait a day for a silent one.
        with closing(rows.to_arrow_iterable(storage_client, max_stream_count=STREAMS, timeout=JOB_SECONDS)) as batches:
            for batch in batches:
                received += len(batch)
                yield from _pieces(batch.column(0))
        if received != rows.total_rows:
            raise ServiceError(f"BigQuery sent {received:,} of the result's {rows.total_rows:,} rows")


@contextmanager
def _result(query: DayQuery, client: Any) -> Iterator[Any]:
    """Only a result that is too large to be returned goes through a table, which needs more rights."""
    from google.api_core.exceptions import GoogleAPICallError

    job = _start(query, client, None)
    try:
        rows = _wait_for(job)
    except GoogleAPICallError as error:
        if _details(error).get("reason") != "responseTooLarge":
            raise
        with _scratch_table(client, job.location) as table:
            yield _wait_for(_start(query, client, table))
    else:
        yield rows


@contextmanager
def _scratch_table(client: Any, location: str) -> Iterator[str]:
    """Name a table in the billing project, in the location of the data. It expires by itself if we are killed."""
    from google.api_core.exceptions import GoogleAPIError, NotFound
    from google.cloud.bigquery import Dataset

    name = f"{client.project}.{SCRATCH_DATASET}_{location.lower().replace('-', '_')}"
    patience = {"retry": _retry(), "timeout": REQUEST_SECONDS}
    try:
        client.get_dataset(name, **patience)
    except NotFound:
        dataset = Dataset(name)
        dataset.location, dataset.default_table_expiration_ms = location, SCRATCH_SECONDS * 1000
        client.create_dataset(dataset, exists_ok=True, **patience)
    table = f"{name}.pings_{secrets.token_hex(8)}"
    try:
        yield table
    finally:
        with suppress(GoogleAPIError, OSError):
            client.delete_table(table, not_found_ok=True, **patience)


def _start(query: DayQuery, client: Any, destination: str | None) -> Any:
    from google.cloud.bigquery import QueryJobConfig, ScalarQueryParameter

    start = dt.datetime.combine(query.day, dt.time(), dt.UTC)
    config = QueryJobConfig(
        query_parameters=[
            ScalarQueryParameter("day_start", "TIMESTAMP", start),
            ScalarQueryParameter("day_end", "TIMESTAMP", start + dt.timedelta(days=1)),
            ScalarQueryParameter("slices", "INT64", SAMPLE_SLICES),
            ScalarQueryParameter("kept_slices", "INT64", query.kept_slices),
        ],
        labels={"application": "hang-assets"},
        job_timeout_ms=JOB_SECONDS * 1000,
        maximum_bytes_billed=query.settings.max_bytes_billed,
    )
    if destination:
        config.destination = destination
    sql = _SQL.format(table=query.settings.table_id)
    # Given here, any job_retry would bring back the library's ten minutes.
    return client.query(sql, config, timeout=REQUEST_SECONDS, retry=_retry(), job_retry=None)


def _wait_for(job: Any) -> Any:
    from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY

    return job.result(timeout=JOB_SECONDS, retry=_retry(), job_retry=DEFAULT_JOB_RETRY.with_timeout(RETRY_SECONDS))


def _retry() -> Any:
    from google.cloud.bigquery.retry import DEFAULT_RETRY

    return DEFAULT_RETRY.with_timeout(RETRY_SECONDS)


def _pieces(texts: pa.Array) -> Iterator[PingTexts]:
    """A page may be several times the size that a worker should take at once."""
    step = max(1, len(texts) * PIECE_BYTES // max(texts.nbytes, 1))
    for start in range(0, len(texts), step):
        yield PingTexts(texts.slice(start, step).cast(pa.large_binary()).to_pylist())


@contextmanager
def _clients(project: str) -> Iterator[tuple[Any, Any]]:
    """Open a client for queries, and one for the Storage API, which streams large results as Arrow."""
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.bigquery import Client
    from google.cloud.bigquery_storage import BigQueryReadClient

    if os.environ.get(EMULATOR_VARIABLE):
        # An emulator gets no real credentials, and the variable says nothing of where its Storage API is.
        with closing(Client(project, AnonymousCredentials())) as client:
            yield client, None
    else:
        with closing(Client(project)) as client, BigQueryReadClient() as storage_client:
            yield client, storage_client


@contextmanager
def _explained() -> Iterator[None]:
    from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError
    from google.auth.exceptions import GoogleAuthError

    try:
        yield
    except GoogleAuthError as error:
        remedy = "Set GOOGLE_APPLICATION_CREDENTIALS, or run: gcloud auth application-default login"
        raise ServiceError(f"cannot sign in to BigQuery ({_sentence(error)}). {remedy}") from None
    except GoogleAPICallError as error:
        details = _details(error)
        cause = _sentence(details.get("message") or error.message)
        remedy = _REMEDIES.get(details.get("reason", ""), "")
        raise ServiceError(f"BigQuery said: {cause}" + (f". {remedy}" if remedy else "")) from None
    except (GoogleAPIError, OSError) as error:
        raise ServiceError(f"BigQuery did not answer ({_sentence(error) or 'timed out'})") from None


def _details(error: Any) -> dict[str, str]:
    """Return BigQuery's own words, without the request's URL and the text of the query."""
    return next((found for found in error.errors or () if isinstance(found, dict)), {})


def _sentence(cause: object) -> str:
    return " ".join(str(cause).split()).rstrip(".")
