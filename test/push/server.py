"""A loopback server that holds its clients to the rules of Pyroscope's /ingest and of OTLP profiles.

It writes its port to the file "port", a line for each request to "requests", and what it accepts to
"KIND.collapsed", in nanoseconds or bytes. Go's pprof and OpenTelemetry's classes decode the bodies.
"""
import argparse
import gzip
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

from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest,
    ExportProfilesServiceResponse,
)

parser = argparse.ArgumentParser()
parser.add_argument("pprof", help="the program")
parser.add_argument("--answers", default="200", help="STATUS[:RETRY_AFTER], date, partial, hang or cut; the last repeats")
parser.add_argument("--header", action="append", default=[], help="one that must come")
parser.add_argument("--repeat", action="store_true", help="refuse credentials, and answer with their last part")
parser.add_argument("--tls", help="a file with the certificate and its key")
parser.add_argument("--port", type=int, default=0)
options = parser.parse_args()
answers = options.answers.split(",")
lock = threading.Lock()


class Refusal(Exception):
    """Its arguments are a status and a reason."""


def require(condition, status, reason):
    if not condition:
        raise Refusal(status, reason)


def append(path, line):
    with lock, open(path, "a", encoding="utf-8") as file:
        print(line, file=file)


def read_ingest(query, body):
    """Gives words about the request, and (kind, stack, value) for each sample."""
    name = re.fullmatch(r"[\w./-]+\{([\w.]+=[^,{}]+(,[\w.]+=[^,{}]+)*)?\}", query.get("name", ""), re.ASCII)
    require(name, 400, "bad name")
    require(time.time() - 600 < int(query["from"]) < int(query["until"]) < time.time() + 2, 400, "bad times")
    require(query["format"] == "pprof" and int(query.get("sampleRate", 100)) > 0, 422, "bad parameters")
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(body)
        decoded = subprocess.run([options.pprof, "-symbolize=none", "-raw", file.name], capture_output=True)
    require(decoded.returncode == 0, 422, decoded.stderr.decode())
    samples, locations = decoded.stdout.decode().split("\nSamples:\n")[1].split("\nMappings\n")[0].split("\nLocations\n")
    columns = samples.split("\n")[0].split()
    require(len(columns) == 2, 422, "it mixes kinds of profile")
    names = {}
    for number, function in re.findall(r"^ *(?:(\d+): 0x0 (?:M=\d+ )?)?(.*?) :\d+", locations, re.M):
        lines = names.setdefault(number, []) if number else lines
        lines.append(function)
    rows = []
    for value, stack, labels in re.findall(r"^ +\d+ +(\d+): (.*)((?:\n +[a-z].*)*)", samples, re.M):
        frames = [function for number in stack.split() for function in names[number]]
        rows.append((columns[1].split("/")[0], labels.split() + frames[::-1], int(value)))
    return " ".join(f"{key}={value}" for key, value in query.items()), rows


def read_otlp(headers, body):
    require(headers["Content-Type"] == "application/x-protobuf", 415, "bad type")
    body = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
    request = ExportProfilesServiceRequest.FromString(body)
    tables = request.dictionary
    text = tables.string_table
    (resource,) = request.resource_profiles
    rows = []
    for profile in resource.scope_profiles[0].profiles:
        require(abs(profile.time_unix_nano / 1e9 - time.time()) < 600 and profile.duration_nano, 400, "bad times")
        for sample in profile.samples:
            locations = [tables.location_table[at] for at in tables.stack_table[sample.stack_index].location_indices]
            frames = [text[tables.function_table[line.function_index].name_strindex] for at in locations for line in at.lines]
            labels = [tables.attribute_table[at].value.string_value for at in sample.attribute_indices]
            rows.append((text[profile.sample_type.type_strindex], labels + frames[::-1], sum(sample.values)))
    return " ".join(f"{label.key}={label.value.string_value}" for label in resource.resource.attributes), rows


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", retry_after=None):
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Location", "/elsewhere/ingest")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def read(self):
        url = urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        for name, value in (header.split(": ") for header in options.header):
            require(self.headers[name] == value, 401, f"{self.headers[name]} is no good")
        for name, status in (("Authorization", 401), ("Cookie", 400)) if options.repeat else ():
            require(not self.headers[name], status, re.split("[ =]", self.headers[name] or "")[-1])
        if url.path == "/ingest":
            return read_ingest(dict(urllib.parse.parse_qsl(url.query, strict_parsing=True)), body)
        require(url.path == "/v1development/profiles", 404, "no such path")
        return read_otlp(self.headers, body)

    def do_POST(self):
        arrived = time.time()
        try:
            words, rows = self.read()
        except Refusal as refusal:
            append("requests", f"{refusal.args[0]} {arrived} {refusal.args[1]}")
            return self.reply(refusal.args[0], refusal.args[1].encode())
        with lock:
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
        status, _, retry_after = answer.partition(":")
        for kind, stack, value in rows if status == "200" else []:
            append(f"{kind}.collapsed", f"{';'.join(stack)} {value}")
        append("requests", f"{status} {arrived} {words}")
        if status in ("hang", "cut"):
            time.sleep(100 if status == "hang" else 0)
            self.close_connection = True
        elif status == "partial":
            partial = {"rejected_profiles": 1, "error_message": "too old"}
            self.reply(200, ExportProfilesServiceResponse(partial_success=partial).SerializeToString())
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
