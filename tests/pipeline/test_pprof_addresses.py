"""A pprof file's bare addresses, through the pipeline."""

from hang_assets.queries.export import stored_profile
from tests.sources.profilers.pprof_files import APRIL_1, add_string, pprof_message
from tests.support.stores import build_days


def test_a_pprof_address_is_resolved_by_its_build_id(tmp_path):
    message = pprof_message("cpu/nanoseconds", [("main", [10**6])], time_nanos=APRIL_1)
    names = {"filename": add_string(message, "/srv/shop"), "build_id": add_string(message, "0123456789abcdef" * 2)}
    message.mapping.add(id=1, memory_start=0x400000, **names)
    message.location.add(id=2, mapping_id=1, address=0x401010)
    message.sample[0].location_id.insert(0, 2)
    (tmp_path / "cpu.pb").write_bytes(message.SerializeToString())
    debug_id = "67452301AB89EFCD0123456789ABCDEF0"
    (folder := tmp_path / "symbols/shop" / debug_id).mkdir(parents=True)
    (folder / "shop.sym").write_text(f"MODULE Linux x86_64 {debug_id} shop\nFUNC 1000 20 0 apply_discount\n")
    dataset = build_days(tmp_path, "app", profiles=[str(tmp_path / "cpu.pb")], symbols=[str(tmp_path / "symbols")])
    (sample,) = stored_profile(dataset, None, None, None).samples
    assert [frame.name for frame in sample.stack] == ["main", "apply_discount"]
