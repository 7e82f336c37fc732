"""The output is decoded by the protobuf library, with the parts of pprof's schema that it uses."""

import gzip
from collections import Counter

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from hang_assets.exports import export_profile
from tests.sources.profilers.profile_files import FIXTURES, fixture, read

Field = descriptor_pb2.FieldDescriptorProto
SCHEMA = {
    "ValueType": {"type": 1, "unit": 2},
    "Label": {"key": 1, "text": 2},
    "Sample": {"location_id": 1, "value": 2, "Label": 3},
    "Mapping": {"id": 1, "filename": 5},
    "Line": {"function_id": 1},
    "Location": {"id": 1, "mapping_id": 2, "Line": 4},
    "Function": {"id": 1, "name": 2},
    "Profile": {"ValueType": 1, "Sample": 2, "Mapping": 3, "Location": 4, "Function": 5, "strings": 6, "time": 9},
}


def decode(content):
    """Every field is declared repeated, which protobuf allows for any."""
    file = descriptor_pb2.FileDescriptorProto(name="profile.proto")
    for message_name, fields in SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, number in fields.items():
            kind = Field.TYPE_STRING if name == "strings" else Field.TYPE_INT64
            typed = {"type": Field.TYPE_MESSAGE, "type_name": f".{name}"} if name in SCHEMA else {"type": kind}
            message.field.add(name=name.lower(), number=number, label=Field.LABEL_REPEATED, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Profile")).FromString(gzip.decompress(content))


def test_stacks_libs_labels_and_time_survive():
    profile = read(fixture("two_heaps.pftrace"))
    decoded = decode(export_profile(profile, "pprof"))
    strings = decoded.strings
    functions = {function.id[0]: strings[function.name[0]] for function in decoded.function}
    libs = {mapping.id[0]: strings[mapping.filename[0]] for mapping in decoded.mapping}
    frames = {at.id[0]: (functions[at.line[0].function_id[0]], libs[at.mapping_id[0]]) for at in decoded.location}
    samples = {
        (
            tuple(frames[location] for location in reversed(sample.location_id)),
            *sample.value,
            tuple((strings[label.key[0]], strings[label.text[0]]) for label in sample.label),
        )
        for sample in decoded.sample
    }
    assert samples == {
        (tuple(frame[:2] for frame in sample.stack), sample.weight, sample.annotations) for sample in profile.samples
    }
    assert strings[:3] == ["", "allocated", "bytes"]
    assert decoded.time == [1_767_225_600 * 10**9]


def test_time_is_in_microseconds():
    decoded = decode(export_profile(read(fixture("call_shape.cpuprofile")), "pprof"))
    assert [decoded.strings[kind.unit[0]] for kind in decoded.valuetype] == ["microseconds"]
    assert sum(sample.value[0] for sample in decoded.sample) == 1_550_467


@pytest.mark.parametrize(
    "path", sorted(set(FIXTURES.iterdir()) - {FIXTURES / "stalls.otlp"}), ids=lambda path: path.name
)
def test_an_export_reads_back_with_the_same_stacks_and_totals(path):
    def weights(profile):
        sums = Counter()
        for sample in profile.samples:
            sums[tuple(frame[:5] for frame in sample.stack), sample.annotations] += sample.weight
        return sums

    profile = read(path.read_bytes())
    again = read(export_profile(profile, "pprof"))
    assert weights(again) == weights(profile)
    for name in ("measure", "unit", "recorded", "losses", "sampling_interval"):
        assert getattr(again, name) == getattr(profile, name)
    assert again.duration_ms == pytest.approx(profile.duration_ms)
