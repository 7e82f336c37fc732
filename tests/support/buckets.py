"""Object storage on loopback: SeaweedFS for S3, and a stand-in for the part of Google's JSON API that reads."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.servers import LOOPBACK, free_ports, serving

OWNER, READER, STRANGER = "owner", "reader", "stranger"
"""Each is its own secret. The reader may list and read, and the stranger only in a bucket of its own."""

PAGE_OBJECTS = 2
_ACTIONS = {OWNER: ["Admin", "Read", "List", "Write"], READER: ["Read", "List"], STRANGER: ["Read:other", "List:other"]}


def s3_variables(port, folder, key=READER):
    """Nothing is left to defaults, which would look for a profile, a metadata server or Amazon itself."""
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://{LOOPBACK}:{port}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": key,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "no-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "no-credentials"),
        "AWS_MAX_ATTEMPTS": "1",
    }


@contextmanager
def s3_server(folder):
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": key}], "actions": actions}
        for key, actions in _ACTIONS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    command = ["weed", "server", f"-dir={folder}", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=100"]
    command += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    with serving(command, folder / "weed.log", ports[0], cwd=folder):
        yield ports[0]


class _Gcs(BaseHTTPRequestHandler):
    """It has the bucket `hangs`, and refuses `private`. It sends gzip as `gsutil cp -Z` would have labelled it."""

    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        options = dict(parse_qsl(url.query))
        bucket, _, name = url.path.partition("/storage/v1/b/")[2].partition("/o")
        name = unquote(name.removeprefix("/"))
        if bucket == "private":
            self._answer(403, {"error": {"code": 403, "message": "Anonymous caller does not have access"}})
        elif bucket != "hangs" or (name and name not in objects):
            self._answer(404, {"error": {"code": 404, "message": "Not Found"}})
        elif not name:
            names = [name for name in sorted(objects) if name.startswith(options.get("prefix", ""))]
            start = int(options.get("pageToken", 0))
            page = {"kind": "storage#objects", "items": [self._details(name) for name in names[start:][:PAGE_OBJECTS]]}
            if names[start + PAGE_OBJECTS :]:
                page["nextPageToken"] = str(start + PAGE_OBJECTS)
            self._answer(200, page)
        elif options.get("alt") == "media":
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self._answer(206, objects[name][first : last + 1], encoded=objects[name].startswith(b"\x1f\x8b"))
        else:
            self._answer(200, self._details(name))

    def _details(self, name):
        content = self.server.objects[name]
        etag = hashlib.sha256(content).hexdigest()
        return {"kind": "storage#object", "bucket": "hangs", "name": name, "size": str(len(content)), "etag": etag}

    def _answer(self, status, content, encoded=False):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if encoded:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def gcs_server(objects):
    """Yields the variables that send gcsfs here with no credentials, and keep it from calling anything else."""
    with ThreadingHTTPServer((LOOPBACK, 0), _Gcs) as server:
        server.objects = objects
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "STORAGE_EMULATOR_HOST": f"http://{LOOPBACK}:{server.server_port}",
            "FSSPEC_GS_TOKEN": "anon",
            "FSSPEC_GCS_TOKEN": "anon",
            "NO_GCE_CHECK": "true",
        }
        server.shutdown()
