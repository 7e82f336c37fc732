import datetime as dt
import sys
import zlib

import pytest
import zstandard
from google.protobuf import text_format
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from hang_assets.errors import MissingExtraError, UnreadableInputError
from hang_assets.exports import three_sigma_margin
from hang_assets.sources.profilers.heapprofd import packets
from tests.sources.profilers.profile_files import fixture, read, stack_weights, total

TABLES = """interned_data {
    function_names { iid: 1 str: "main" } function_names { iid: 2 str: "_ZN5Cache4growEi" }
    function_names { iid: 3 str: "a.b" } build_ids { iid: 1 str: "id" }
    mapping_paths { iid: 1 str: "libapp.so" } mapping_paths { iid: 2 str: "data/app/~~x==/com.app-y==/base.apk" }
    mapping_paths { iid: 3 str: "memfd:jit-cache (deleted)" }
    mappings { iid: 1 build_id: 1 path_string_ids: 1 } mappings { iid: 2 path_string_ids: 2 }
    mappings { iid: 3 path_string_ids: 3 }
    frames { iid: 1 function_name_id: 1 mapping_id: 1 } frames { iid: 2 function_name_id: 2 mapping_id: 1 }
    frames { iid: 3 mapping_id: 1 rel_pc: 255 }
    frames { iid: 4 function_name_id: 3 mapping_id: 2 } frames { iid: 5 function_name_id: 3 mapping_id: 3 }
    callstacks { iid: 1 frame_ids: [1] } callstacks { iid: 2 frame_ids: [1] }
    callstacks { iid: 3 frame_ids: [1, 2, 3] } callstacks { iid: 4 frame_ids: [4, 5] }
}"""


def trace(*texts):
    packet_texts = "".join(f"packet {{ trusted_packet_sequence_id: 1 {text} }}" for text in texts)
    return text_format.Parse(packet_texts, Trace()).SerializeToString()


def dump(*samples, index=0, flags="", rest=""):
    rows = "".join(f"samples {{ callstack_id: {i} self_allocated: {a} self_freed: {f} }}" for i, a, f in samples)
    return f"profile_packet {{ index: {index} process_dumps {{ {flags} {rows} }} {rest} }}"


@pytest.mark.parametrize("name", ["art_call_sites.pftrace", "art_call_sites_deflate.pftrace"])
def test_every_art_call_site_is_within_three_sigma_of_its_true_bytes(name):
    sizes = {"S": 102_400, "E": 102_400, "M": 102_400_000, "N": 307_200_000}
    truth = {f"{kind}{n}": size for kind, size in sizes.items() for n in range(4)} | {"B0": 13_107_200}
    profile = read(fixture(name))
    estimates = {sample.stack[-2][0].rpartition(".")[2]: sample.weight for sample in profile.samples}
    assert (estimates.keys(), total(profile), profile.sampling_interval) == (truth.keys(), 1_649_741_824, 4096)
    for site, estimate in estimates.items():
        assert abs(estimate - truth[site]) <= three_sigma_margin(estimate, profile.sampling_interval), site


def test_heaps_and_processes_are_context_and_art_has_no_live_bytes():
    allocated = read(fixture("two_heaps.pftrace"))
    assert allocated.recorded == dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
    assert stack_weights(allocated, heap="libc.malloc", process="com.example.three") == {
        "main;fill_cache;malloc": 40960
    }
    assert total(allocated, heap="com.android.art") == 24576
    assert stack_weights(read(fixture("two_heaps.pftrace"), "live")) == {"main;fill_cache;malloc": 24576}
    with pytest.raises(UnreadableInputError, match=r"no measure 'live'; it has: allocated$"):
        read(fixture("art_call_sites.pftrace"), "live")


def test_counters_are_cumulative_for_each_id_and_its_frames():
    reused_id = "interned_data { callstacks { iid: 2 frame_ids: [2] } }"
    content = trace(
        TABLES,
        dump((1, 10, 0)),
        dump((1, 30, 30), index=1),
        dump((2, 5, 1), index=2),
        reused_id,
        dump((2, 7, 0), index=3),
    )
    assert stack_weights(read(content)) == {"main": 35, "Cache::grow(int)": 7}
    assert stack_weights(read(content, "live")) == {"main": 4, "Cache::grow(int)": 7}
    assert read(content).losses == ()


def test_android_10_tables_come_first_and_last_for_one_dump():
    own = 'strings { iid: 1 str: "old" }'
    content = trace(TABLES, dump((1, 10, 0), rest=own), dump((2, 5, 0), index=1))
    assert stack_weights(read(content)) == {"old": 10, "main": 5}


def test_a_dump_at_max_trace_has_only_its_peak():
    content = trace(TABLES, "profile_packet { process_dumps { samples { callstack_id: 1 self_max: 90 } } }")
    assert (read(content).measure, total(read(content, "peak"))) == ("peak", 90)
    with pytest.raises(UnreadableInputError, match=r"it has: peak$"):
        read(content, "allocated")


def test_symbols_appended_later_name_and_inline_frames():
    def symbols(build_id):
        lines = 'lines { function_name: "inner" } lines { function_name: "_Z5outerv" }'
        return (
            f'module_symbols {{ path: "/libapp.so" build_id: "{build_id}" address_symbols {{ address: 255 {lines} }} }}'
        )

    recorded = trace(TABLES, dump((3, 1, 0)))
    assert read(recorded + trace(symbols("other"))).samples[0].stack[-1][:2] == ("libapp.so+0xff", "libapp.so")
    assert stack_weights(read(recorded + trace(symbols("id")))) == {"main;Cache::grow(int);outer();inner": 1}


@pytest.mark.parametrize(
    ("package", "method", "expected"),
    [("com.app", "run", "Job.run;Job.run"), ("com.app", "Base.go", "Base.go;Base.go"), ("com.x", "run", "a.b;Job.run")],
)
def test_deobfuscation_applies_to_the_package_and_the_jit_cache(package, method, expected):
    mapping = f"""deobfuscation_mapping {{ package_name: "{package}" obfuscated_classes {{ obfuscated_name: "a"
        deobfuscated_name: "Job" obfuscated_methods {{ obfuscated_name: "b" deobfuscated_name: "{method}" }} }} }}"""
    assert stack_weights(read(trace(TABLES, dump((4, 1, 0)), mapping))) == {expected: 1}


def test_the_config_names_the_process_and_interval_when_nothing_else_does():
    config = 'process_cmdline: "com.app" sampling_interval_bytes: 512'
    profile = read(
        trace(
            f"trace_config {{ data_sources {{ config {{ heapprofd_config {{ {config} }} }} }} }}",
            TABLES,
            dump((1, 1, 0)),
        )
    )
    assert (total(profile, process="com.app", heap="libc.malloc"), profile.sampling_interval) == (1, 512)


@pytest.mark.parametrize(
    ("texts", "loss"),
    [
        *(
            ([dump((1, 8, 0), flags=f"{flag}: 1")], flag)
            for flag in ("buffer_overran", "buffer_corrupted", "client_error", "hit_guardrail", "rejected_concurrent")
        ),
        ([dump((1, 8, 0), index=2)], "packets are missing"),
        (["sequence_flags: 1", dump((1, 8, 0))], "stacks are missing"),
        ([dump((1, 8, 0)), dump((1, 99, 0), index=1, rest="continued: true")], "last dump is unfinished"),
    ],
)
def test_losses_are_reported_and_the_rest_counts(texts, loss):
    profile = read(trace(TABLES, *texts))
    assert (total(profile), [loss in phrase for phrase in profile.losses]) == (8, [True])


def compressed(content, field="compressed_packets"):
    outer = Trace()
    outer.packet.add(
        **{field: zlib.compress(content) if field == "compressed_packets" else zstandard.compress(content)}
    )
    return outer.SerializeToString()


@pytest.mark.parametrize("field", ["compressed_packets", "zstd_compressed_packets"])
def test_compressed_packets_are_expanded_within_a_limit(field, monkeypatch):
    assert total(read(compressed(trace(TABLES, dump((1, 8, 0))), field))) == 8
    monkeypatch.setattr(packets, "MAX_PACKET_BYTES", 1000)
    with pytest.raises(UnreadableInputError, match="expands to more than 1,000 bytes"):
        read(compressed(bytes(5000), field))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (trace(TABLES), "holds no heap profile"),
        (trace(dump((1, 1, 0), rest="continued: true")), "cut off inside its first heap dump"),
        (trace(TABLES)[:-1], "is cut off"),
        (b"\n\xff\xff\xff\xff\x7f\x08", "a packet of more than"),
        (compressed(compressed(trace(TABLES))), "inside compressed packets"),
        (trace(TABLES, dump((1, 2**63, 0))), "weights add up to more than"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files_are_refused_with_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)


def test_without_the_extra_the_trace_is_recognised_and_the_extra_is_named(monkeypatch):
    for module in ("reader", "packets"):
        monkeypatch.delitem(sys.modules, f"hang_assets.sources.profilers.heapprofd.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "perfetto.protos.perfetto.trace.perfetto_trace_pb2", None)
    with pytest.raises(MissingExtraError, match="extra 'perfetto'"):
        read(fixture("two_heaps.pftrace"))
