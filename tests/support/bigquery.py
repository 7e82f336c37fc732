"""A loopback stand-in for BigQuery, for the real client library to talk to.

It speaks the part of the REST and Storage APIs that a query needs, and runs the SQL itself: sqlglot reads it as
BigQuery's dialect, and DuckDB executes it. Its FARM_FINGERPRINT is another signed 64-bit hash.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import duckdb
import grpc
import pyarrow as pa
import sqlglot
from google.auth.credentials import AnonymousCredentials
from google.cloud.bigquery import Client
from google.cloud.bigquery_storage import BigQueryReadClient, types
from google.cloud.bigquery_storage_v1.services.big_query_read.transports import BigQueryReadGrpcTransport

from tests.support.servers import LOOPBACK

TABLE = "some-project.firefox_desktop.hang_report_redacted"
PAGE_ROWS = 50
BYTES_BILLED = 10 * 2**20

_ROW = {
    "document_id": "VARCHAR",
    "submission_timestamp": "TIMESTAMPTZ",
    "client_info": dict.fromkeys(["os", "os_version", "architecture", "app_build", "client_id"], "VARCHAR"),
    "metrics": {"object": {"hangs_modules": "JSON", "hangs_reports": "JSON"}},
}
_TYPES = {"TIMESTAMP": "TIMESTAMPTZ", "INT64": "BIGINT"}


class BigQuery(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((LOOPBACK, 0), _Rest)
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.rows = []
        self.jobs = {}
        self.results = {}
        self.fault = None
        """`denied` at once; or after the first page, `lost` with an error and `short` without one.

        `busy` fails one job, for a reason that passes."""
        self.streamed_rows = 0
        self.most_rows_returned = 10**6
        self.datasets = {}
        self.tables = set()

    def queried_days(self):
        """Since the last call."""
        jobs, self.jobs = self.jobs.values(), {}
        return [_parameters(job["configuration"]["query"])["day_start"][0][:10] for job in jobs]

    def run(self, job):
        query, job_id = job["configuration"]["query"], job["jobReference"]["jobId"]
        self.jobs[job_id] = job
        job["status"] = {"state": "DONE"}
        job["jobReference"]["location"] = "europe-west1"
        own = {"projectId": "billed", "datasetId": "_results", "tableId": job_id}
        destination = query.setdefault("destinationTable", own)
        tree = sqlglot.parse_one(query["query"], "bigquery")
        table = tree.find(sqlglot.exp.Table)
        if (name := ".".join(part.name for part in table.parts)) != TABLE:
            error = {"reason": "notFound", "message": f"Not found: Table {name} was not found in location US"}
        elif destination is not own and self.datasets[destination["datasetId"]]["location"] != "europe-west1":
            error = {"reason": "invalid", "message": "Cannot read and write in different locations"}
        elif self.fault == "busy":
            error, self.fault = {"reason": "jobRateLimitExceeded", "message": "Exceeded rate limits"}, None
        elif int(limit := query.get("maximumBytesBilled") or BYTES_BILLED) < BYTES_BILLED:
            error = {"reason": "bytesBilledLimitExceeded", "message": f"Query exceeded limit for bytes billed: {limit}"}
        else:
            table.replace(sqlglot.exp.to_table("pings"))
            texts = self._execute(tree, _parameters(query))
            if destination is not own or len(texts) <= self.most_rows_returned:
                self.results[job_id] = self.results[destination["tableId"]] = texts
                self.tables |= {destination["tableId"]} - {job_id}
                return
            error = {"reason": "responseTooLarge", "message": "Response too large to return"}
        job["status"] |= {"errorResult": error, "errors": [error]}

    def _execute(self, tree, parameters):
        for parameter in list(tree.find_all(sqlglot.exp.Parameter)):
            value, kind = parameters[parameter.name]
            parameter.replace(sqlglot.exp.cast(sqlglot.exp.Literal.string(value), _TYPES[kind], dialect="duckdb"))
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
            database.execute("SET TimeZone = 'UTC'")
            database.execute("CREATE MACRO farm_fingerprint(text) AS hash(text)::HUGEINT - 9223372036854775808")
            database.register("lines", pa.table({"line": pa.array(map(json.dumps, self.rows), pa.string())}))
            database.execute(f"CREATE VIEW pings AS SELECT unnest(from_json(line, '{json.dumps(_ROW)}')) FROM lines")
            return [text for (text,) in database.execute(tree.sql("duckdb")).fetchall()]


def _parameters(query):
    return {p["name"]: (p["parameterValue"]["value"], p["parameterType"]["type"]) for p in query["queryParameters"]}


class _Rest(BaseHTTPRequestHandler):
    def do_POST(self):
        job = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.fault == "denied":
            return self._refuse(403, "accessDenied", f"Access Denied: Table {TABLE}: User does not have permission.")
        if "datasetReference" in job:
            self.server.datasets[job["datasetReference"]["datasetId"]] = job
        else:
            self.server.run(job)
        return self._answer(200, job)

    def do_DELETE(self):
        self.server.tables.remove(urlsplit(self.path).path.rpartition("/")[2])
        self._answer(200, {})

    def do_GET(self):
        url = urlsplit(self.path)
        *_, resource, job_id = url.path.split("/")
        if resource == "datasets":
            dataset = self.server.datasets.get(job_id)
            return self._answer(200, dataset) if dataset else self._refuse(404, "notFound", "Not found: Dataset")
        job, options = self.server.jobs[job_id], dict(parse_qsl(url.query))
        if resource == "jobs":
            return self._answer(200, job)
        texts, start = self.server.results[job_id], int(options.get("pageToken", 0))
        if start and self.server.fault == "lost":
            return self._refuse(404, "notFound", "Not found: the result has expired")
        end = start + min(PAGE_ROWS, int(options.get("maxResults", PAGE_ROWS)))
        page = {
            "jobReference": job["jobReference"],
            "jobComplete": True,
            "schema": {"fields": [{"name": "ping", "type": "STRING"}]},
            "totalRows": str(len(texts)),
        }
        if end > start:
            page["rows"] = [{"f": [{"v": text}]} for text in texts[start:end]]
            if end < len(texts) and self.server.fault != "short":
                page["pageToken"] = str(end)
        return self._answer(200, page)

    def _refuse(self, status, reason, message):
        errors = [{"reason": reason, "message": message}]
        self._answer(status, {"error": {"code": status, "message": message, "errors": errors}})

    def _answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def bigquery(monkeypatch):
    """With the variables that send any client here, and keep it from looking for a metadata server."""
    with BigQuery() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", server.url)
        monkeypatch.setenv("NO_GCE_CHECK", "true")
        yield server
        server.shutdown()


@contextmanager
def storage_clients(server, project):
    """Make a pair of clients whose Storage API, which is gRPC, is also served from here."""
    schema = pa.schema([("ping", pa.string())])

    def create_session(request, context):
        table, count = request.read_session.table, request.max_stream_count
        streams = [{"name": f"{table}/{number}/{count}"} for number in range(count)]
        return types.ReadSession(arrow_schema={"serialized_schema": schema.serialize().to_pybytes()}, streams=streams)

    def read_rows(request, context):
        *_, job_id, number, count = request.read_stream.split("/")
        texts = server.results[job_id][int(number) :: int(count)]
        for start in range(0, len(texts), PAGE_ROWS):
            if start and server.fault == "lost":
                context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the session has expired")
            batch = pa.record_batch([texts[start : start + PAGE_ROWS]], schema)
            with counting:
                server.streamed_rows += len(batch)
            yield types.ReadRowsResponse(
                row_count=len(batch),
                arrow_schema={"serialized_schema": schema.serialize().to_pybytes()},
                arrow_record_batch={"serialized_record_batch": batch.serialize().to_pybytes()},
            )

    methods = {
        "CreateReadSession": grpc.unary_unary_rpc_method_handler(
            create_session, types.CreateReadSessionRequest.deserialize, types.ReadSession.serialize
        ),
        "ReadRows": grpc.unary_stream_rpc_method_handler(
            read_rows, types.ReadRowsRequest.deserialize, types.ReadRowsResponse.serialize
        ),
    }
    service = grpc.method_handlers_generic_handler("google.cloud.bigquery.storage.v1.BigQueryRead", methods)
    counting = threading.Lock()
    with ThreadPoolExecutor(4) as threads:
        storage = grpc.server(threads, [service])
        address = f"{LOOPBACK}:{storage.add_insecure_port(f'{LOOPBACK}:0')}"
        storage.start()
        transport = BigQueryReadGrpcTransport(channel=grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
        client = Client(project, AnonymousCredentials(), client_options={"api_endpoint": server.url})
        try:
            with closing(client), BigQueryReadClient(transport=transport) as storage_client:
                yield client, storage_client
        finally:
            storage.stop(0).wait()
