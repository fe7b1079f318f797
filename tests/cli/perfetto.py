"""Runs Perfetto's own trace processor and reads its schema, both from a build of its web interface.

GCT_PERFETTO names a folder that has such a build somewhere below it. The field numbers here are
those of Perfetto's trace_processor.proto and of Protocol Buffers' descriptor.proto."""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from export_readers import consumer, message, packed, signed, varint
from harness import ROOT
from mlpd_file import unsigned

DRIVER = ROOT / "tests" / "cli" / "programs" / "trace_processor.js"
APPEND_TRACE_DATA, FINALIZE_TRACE_DATA, QUERY = 1, 2, 3
OPTIONAL, INT64 = 1, 3  # a field's label and type


def engine():
    folder = os.environ.get("GCT_PERFETTO")
    found = folder and next(Path(folder).rglob("trace_processor.wasm"), None)
    return found or pytest.skip("GCT_PERFETTO names no folder with Perfetto's trace_processor.wasm")


def encode_field(number, value):
    if isinstance(value, int):
        return unsigned(number << 3) + unsigned(value)
    return unsigned(number << 3 | 2) + unsigned(len(value)) + value


def request(method, arguments=b""):
    return encode_field(1, encode_field(2, method) + arguments)


def cells_of(batch):
    integers = map(signed, packed(b"".join(batch[2])))
    floats = (value for (value,) in struct.iter_unpack("<d", b"".join(batch[3])))
    texts = iter(b"".join(batch[5]).decode().split("\0"))
    sources = {2: integers, 3: floats, 4: texts}
    return [None if kind == 1 else next(sources[kind]) for kind in packed(b"".join(batch[1]))]


def run_queries(trace, *statements):
    """Loads the bytes of a trace, and returns the rows of each SQL statement as tuples."""
    requests = request(APPEND_TRACE_DATA, encode_field(101, trace)) + request(FINALIZE_TRACE_DATA)
    for sql in statements:
        requests += request(QUERY, encode_field(103, encode_field(1, sql.encode())))
    command = [consumer("node"), DRIVER, engine().parent]
    done = subprocess.run(command, input=requests, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr

    answers, cells, width = [], [], None
    for reply in map(message, message(done.stdout)[1]):
        assert not reply[5] and not any(message(loaded)[2] for loaded in reply[201]), reply
        for result in map(message, reply[203]):
            assert not any(result[2]), result[2]
            width = len(result[1]) or width
            for batch in map(message, result[3]):
                cells += cells_of(batch)
                if any(batch[6]):  # It is the statement's last batch.
                    starts = range(0, len(cells), width)
                    answers.append([tuple(cells[at : at + width]) for at in starts])
                    cells = []
    assert len(answers) == len(statements)
    return answers


def definitions(messages):
    """Returns the fields and enumerators of DescriptorProtos, as tuples led by the message name."""
    found = set()
    for descriptor in map(message, messages):
        (name,) = descriptor[1]
        for field in map(message, descriptor[2]):
            type_name = b"".join(field[6]).rpartition(b".")[2]
            found.add((name, *field[1], *field[3], *field[4], *field[5], type_name))
        for enum in map(message, descriptor[4]):
            found |= {(name, *enum[1], *value[1], *value[2]) for value in map(message, enum[2])}
    return found


def definitions_in(schema):
    command = ["protoc-c", f"-I{schema.parent}", "--descriptor_set_out=/dev/stdout", schema]
    (file,) = message(subprocess.check_output(command))[1]
    return definitions(message(file)[4])


def published_definitions():
    """Extracts the schema of traces, which is embedded in the trace processor file by file."""
    data, found = engine().read_bytes(), set()
    file_start = rb"\n([\x80-\xff]{0,2}[\0-\x7f])\n.protos/perfetto/trace/[\w/]+\.proto\x12"
    for match in re.finditer(file_start, data, re.S):
        length, start = varint(data, match.start(1))
        found |= definitions(message(data[start : start + length])[4])
    return found
