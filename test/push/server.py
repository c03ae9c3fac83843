"""A loopback server that stands in for Pyroscope and for the OpenTelemetry Collector; see pyroscope.py.

It writes its port to the file "port", a line for each request to "requests", and what it stores to
"ID.collapsed", where ID is the profile's type. The usual types of CPU and wall time are called cpu and wall.
"""
import argparse
import collections
import http.server
import os
import re
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.parse
from email.utils import formatdate

from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import ExportProfilesServiceResponse
from pyroscope import Refusal, Tenant, read_ingest, read_otlp, require

SHORT_NAMES = {"process_cpu:cpu:nanoseconds:cpu:nanoseconds": "cpu", "wall:wall:nanoseconds:wall:nanoseconds": "wall"}

parser = argparse.ArgumentParser()
parser.add_argument("pprof", help="the program")
parser.add_argument("--answers", default="200", help="STATUS[:RETRY_AFTER], date, partial, status, hang or cut; the last repeats")
parser.add_argument("--header", action="append", default=[], help="one that must come")
parser.add_argument("--repeat", action="store_true", help="refuse credentials, and answer with their last part")
parser.add_argument("--tls", help="a file with the certificate and its key")
parser.add_argument("--port", type=int, default=0)
options = parser.parse_args()
answers = options.answers.split(",")
lock = threading.RLock()
tenant = Tenant()


def append(path, line):
    with lock, open(path, "a", encoding="utf-8") as file:
        print(line, file=file)


def check_with_go(body):
    """Our own schema of pprof might share a mistake with the writer."""
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(body)
        decoded = subprocess.run([options.pprof, "-symbolize=none", "-comments", file.name], capture_output=True)
    require(decoded.returncode == 0, 422, decoded.stderr.decode())


def store(admitted):
    lines = collections.defaultdict(list)
    for each in admitted:
        for type_id, stack, value in tenant.store(*each):
            lines[SHORT_NAMES.get(type_id, type_id)].append(f"{stack} {value}")
    for name, stacks in lines.items():
        append(f"{name}.collapsed", "\n".join(stacks))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", retry_after=None):
        tenant.idle_since = time.monotonic()
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Location", "/elsewhere/ingest")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def read(self):
        """Gives words about the request, and what is to be stored if the answer is 200."""
        with lock:
            tenant.refill(time.monotonic())
        url = urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        for name, value in (header.split(": ") for header in options.header):
            require(self.headers[name] == value, 401, f"{self.headers[name]} is no good")
        for name, status in (("Authorization", 401), ("Cookie", 400)) if options.repeat else ():
            require(not self.headers[name], status, re.split("[ =]", self.headers[name] or "")[-1])
        if url.path == "/ingest":
            words, invalid = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True)), 422
            labels, profile, file = read_ingest(words, self.headers["Content-Type"], body)
            check_with_go(file)
            profiles = [(labels, profile)]
        else:
            require(url.path == "/v1development/profiles", 404, "no such path")
            (words, profiles), invalid = read_otlp(self.headers, body), 400
            # The server keeps those that pass, whatever it answers, so another try would double them.
            require(len(profiles) == 1, 400, "several profiles do not succeed or fail together")
        with lock:
            admitted = [(*each, tenant.admit(*each, invalid)) for each in profiles]
        return " ".join(f"{key}={value}" for key, value in words.items()), admitted

    def do_POST(self):
        arrived = time.time()
        try:
            words, admitted = self.read()
        except Refusal as refusal:
            append("requests", f"{refusal.args[0]} {arrived} {refusal.args[1]}")
            return self.reply(refusal.args[0], refusal.args[1].encode())
        with lock:
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            status, _, retry_after = answer.partition(":")
            store(admitted if status == "200" else [])
        append("requests", f"{status} {arrived} {words}")
        if status in ("hang", "cut"):
            time.sleep(100 if status == "hang" else 0)
            self.close_connection = True
        elif status == "partial":
            partial = {"rejected_profiles": 1, "error_message": "too old"}
            self.reply(200, ExportProfilesServiceResponse(partial_success=partial).SerializeToString())
        elif status == "status":
            self.reply(400, b"\x08\x03\x12\x0bno pipeline")  # google.rpc.Status, as the Collector answers
        elif status == "date":
            self.reply(503, retry_after=formatdate(time.time() + 3, usegmt=True))
        else:
            self.reply(int(status), b"" if status == "200" else b"as \x1b[31mplanned", retry_after)


server = http.server.ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
if options.tls:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options.tls)
    server.socket = context.wrap_socket(server.socket, server_side=True)
append("port.new", server.server_port)
os.rename("port.new", "port")
server.serve_forever()
