"""What Pyroscope 2 does with a push under its default limits, and what the OpenTelemetry Collector asks of one.

The rules follow these files of grafana/pyroscope, below pkg/:
    ingester/pyroscope/ingest_handler.go, og/convert/pprof/profile.go    /ingest
    ingester/otlp/ingest_handler.go, ingester/otlp/convert.go            OTLP
    distributor/distributor.go, validation/                              the limits
    phlaredb/labels/labels.go, querier/select_merge.go                   what is stored, and found again
"""
import collections
import email.parser
import gzip
import json
import re
import time

from google.protobuf import descriptor_pb2, message_factory
from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import ExportProfilesServiceRequest

MIB = 1 << 20
BURST, RATE, MAX_BYTES, MAX_SAMPLES, MAX_LABELS, MAX_DEPTH = 2 * MIB, 4 * MIB, 4 * MIB, 16000, 30, 1000
COLLECTOR_MAX_BYTES = 20 * MIB


class Refusal(Exception):
    """Its arguments are a status and a reason."""


def require(condition, status, reason):
    if not condition:
        raise Refusal(status, reason)


def pprof_class():
    """A field is NAME=NUMBER, with * if it repeats, and with :TYPE unless it is a number."""
    messages = {
        "Profile": "sample_type=1*:ValueType sample=2*:Sample mapping=3*:Mapping location=4*:Location "
        "function=5*:Function string=6*:string time=9 duration=10 period_type=11:ValueType period=12 comment=13*",
        "ValueType": "type=1 unit=2",
        "Sample": "location=1* value=2* label=3*:Label",
        "Label": "key=1 text=2 number=3",
        "Mapping": "id=1 file=5 has_functions=7 has_lines=9",
        "Location": "id=1 mapping=2 line=4*:Line",
        "Line": "function=1 line=2",
        "Function": "id=1 name=2",
    }
    file = descriptor_pb2.FileDescriptorProto(name="pprof.proto", syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for name, number, repeats, kind in re.findall(r"(\w+)=(\d+)(\*?):?(\w*)", fields):
            field = message.field.add(name=name, number=int(number), label="LABEL_REPEATED" if repeats else "LABEL_OPTIONAL")
            field.type = field.TYPE_MESSAGE if kind in messages else field.TYPE_STRING if kind else field.TYPE_INT64
            if kind in messages:
                field.type_name = f".{kind}"
    return message_factory.GetMessages([file])["Profile"]


Profile = pprof_class()


def form_files(content_type, body):
    """Only a part with a file name counts."""
    form = email.parser.BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    require(form.is_multipart() and not form.defects, 422, "bad form")
    return {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
        for part in form.get_payload()
        if part.get_filename()
    }


def ingest_name(types, config):
    if "wall" in types:
        return "wall"
    names = {"cpu": "process_cpu", "alloc_|inuse_|^space$|^objects$": "memory", "mutex_": "mutex", "block_": "block"}
    shown = [config.get(kind, {}).get("display-name") or kind for kind in types]
    return next((name for kind in shown for pattern, name in names.items() if re.search(pattern, kind)), shown[-1])


def read_ingest(query, content_type, body):
    """Gives the series' labels, the profile, and its bytes."""
    name = re.fullmatch(r"([\w./-]+)\{((?:[\w.]+=[^,{}]+,?)*)\}", query.get("name", ""), re.ASCII)
    require(name, 400, "bad name")
    config = {}
    # The format wins over the content type.
    if query.get("format") != "pprof":
        require("format" not in query and "multipart/form-data" in content_type, 422, "not pprof")
        files = form_files(content_type, body)
        require("profile" in files, 422, "no profile")
        body, config = files["profile"], json.loads(files.get("sample_type_config", "{}"))
    plain = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
    require(len(plain) <= MAX_BYTES, 422, "decompressed size exceeds the limit")
    profile = Profile.FromString(plain)
    labels = dict(pair.split("=", 1) for pair in name[2].split(",") if pair)
    labels.update(__delta__="false", pyroscope_spy=query.get("spyName", "unknown"), service_name=name[1])
    labels["__name__"] = ingest_name([profile.string[kind.type] for kind in profile.sample_type], config)
    return labels, profile, body


class OtlpConversion:
    """One profile of OTLP as pprof. The limits apply to the result, which can be much larger than the request."""

    def __init__(self, source, tables):
        self.tables, self.strings, self.locations, self.functions = tables, {}, {}, {}
        self.profile = Profile(time=source.time_unix_nano, duration=source.duration_nano, period=source.period)
        self.string("")
        text = tables.string_table
        kind, period = ((text[each.type_strindex], text[each.unit_strindex]) for each in (source.sample_type, source.period_type))
        is_cpu = source.period and (*kind, *period) == ("samples", "count", "cpu", "nanoseconds")
        self.name = "process_cpu" if is_cpu else period[0] if source.period else ""
        kind = period if is_cpu else kind
        self.profile.sample_type.add(type=self.string(kind[0]), unit=self.string(kind[1]))
        self.profile.period_type.type, self.profile.period_type.unit = map(self.string, period)
        for sample in source.samples:
            self.add_sample(sample, source.period if is_cpu else 1)

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.profile.string.append(text)
        return self.strings[text]

    def function(self, index):
        if index not in self.functions:
            name = self.string(self.tables.string_table[self.tables.function_table[index].name_strindex])
            self.functions[index] = self.profile.function.add(id=len(self.functions) + 1, name=name).id
        return self.functions[index]

    def location(self, index):
        """Gives its id, and the index of its mapping."""
        if index not in self.locations:
            source = self.tables.location_table[index]
            lines = [{"function": self.function(line.function_index), "line": line.line} for line in source.lines]
            self.profile.location.add(id=len(self.locations) + 1, mapping=len(self.profile.mapping) + 1, line=lines)
            self.locations[index] = len(self.locations) + 1, source.mapping_index
        return self.locations[index]

    def add_sample(self, sample, scale):
        tables, times = self.tables, sample.timestamps_unix_nano
        require(not times or not sample.values or len(times) == len(sample.values), 400, "values and times differ in number")
        values = list(sample.values) or [len(times)]
        require(len(values) == 1, 500, f"sample values length mismatch {len(values)} 1")
        labels = {}
        for attribute in (tables.attribute_table[at] for at in sample.attribute_indices):
            labels[tables.string_table[attribute.key_strindex]] = attribute.value.string_value or str(attribute.value.int_value)
        if sample.link_index:
            link = tables.link_table[sample.link_index]
            labels.update(span_id=link.span_id.hex(), trace_id=link.trace_id.hex())
        stack = [self.location(at) for at in tables.stack_table[sample.stack_index].location_indices]
        # Every sample gets its own copy of each mapping in its stack.
        for mapping in {mapping for _, mapping in stack}:
            file = self.string(tables.string_table[tables.mapping_table[mapping].filename_strindex])
            self.profile.mapping.add(id=len(self.profile.mapping) + 1, file=file, has_functions=1, has_lines=1)
        self.profile.sample.add(
            location=[number for number, _ in stack],
            value=[values[0] * scale],
            label=[{"key": self.string(key), "text": self.string(value)} for key, value in labels.items()],
        )


def read_otlp(headers, body):
    """Gives the resource's attributes, and the series' labels and the profile for each one that has samples."""
    require(headers["Content-Type"] == "application/x-protobuf", 415, "bad type")
    body = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
    require(len(body) <= COLLECTOR_MAX_BYTES, 400, "request body too large")
    request = ExportProfilesServiceRequest.FromString(body)
    (resource,) = request.resource_profiles
    attributes = {label.key: label.value.string_value for label in resource.resource.attributes}
    labels = {**attributes, "__delta__": "false", "__otel__": "true", "service_name": attributes["service.name"]}
    converted = [OtlpConversion(each, request.dictionary) for each in resource.scope_profiles[0].profiles if each.samples]
    return attributes, [({**labels, "__name__": each.name}, each.profile) for each in converted]


class Tenant:
    """Its rate limit, and what it has stored. Not thread-safe."""

    def __init__(self):
        self.allowance, self.idle_since, self.stored = BURST, time.monotonic(), set()

    def refill(self, arrived):
        """Only the time between requests counts, as if we were as fast as the real server."""
        self.allowance = min(BURST, self.allowance + RATE * max(0, arrived - self.idle_since))

    def admit(self, labels, profile, invalid):
        """Gives the (stack, values) of each series. `invalid` is the status for a profile that breaks a rule."""
        size = profile.ByteSize() + sum(len(key) + len(value) for key, value in labels.items())
        require(size <= self.allowance, 429, f"push rate limit exceeded while adding {size}")
        self.allowance -= size
        text = list(profile.string)
        require(-3600 < profile.time / 1e9 - time.time() < 600 and profile.duration, invalid, "outside the ingestion window")
        require(len(profile.sample) <= MAX_SAMPLES, invalid, f"{len(profile.sample)} samples exceed the limit")
        require(not any("-" in text[kind.type] for kind in profile.sample_type), invalid, "sample type contains -")
        require(labels["__name__"], invalid, "invalid metric name")
        functions = {function.id: text[function.name] for function in profile.function}
        frames = {at.id: ";".join(functions[line.function] for line in reversed(at.line)) for at in profile.location}
        series = collections.defaultdict(list)
        for sample in profile.sample:
            require(len(sample.value) == len(profile.sample_type), invalid, "sample value length mismatch")
            own = [(text[label.key], text[label.text]) for label in sample.label if label.text]
            stack = [f"{key}:[{value}]" for key, value in own] + [frames[at] for at in sample.location[-MAX_DEPTH:][::-1]]
            series[frozenset(pair for pair in own if pair[0] not in ("trace_id", "span_id", *labels))].append((stack, sample.value))
        for own in series:
            require(len(own) + len(labels) <= MAX_LABELS, invalid, f"{len(own) + len(labels)} label names exceed the limit")
        require(all(len(key) <= 1024 and len(value.encode()) <= 2048 for key, value in labels.items()), invalid, "label too long")
        return series

    def store(self, labels, profile, series):
        """Gives the type's id, the stack and the value of each sample that a query would find."""
        text = profile.string
        for column, kind in enumerate(profile.sample_type):
            parts = (kind.type, kind.unit, profile.period_type.type, profile.period_type.unit)
            type_id = ":".join([labels["__name__"], *(text[part] for part in parts)])
            for own, samples in series.items():
                # A second profile of a series in the same millisecond is taken for a replica.
                key = type_id, own, frozenset(labels.items()), profile.time // 10**6
                if key not in self.stored and type_id.count(":") == 4:
                    self.stored.add(key)
                    yield from ((type_id, ";".join(stack), values[column]) for stack, values in samples)
