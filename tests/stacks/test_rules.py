import pytest

from hang_assets.errors import UsageError
from hang_assets.stacks.rules import load_rules
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import build_days, daily_file, totals_by_stack

MAC_XUL, LINUX_XUL, MAC_GLUE = ["XUL", "AA"], ["libxul.so", "BB"], ["libmozglue.dylib", "CC"]


def under_both(folder, *pings):
    write_pings(folder / "pings/a.jsonl", pings)
    records = ("FUNC 0 10 0 Work()", "FUNC 10 10 0 js::Call()", "FUNC 20 10 0 Other()")
    write_symbols(folder / "symbols", *records)
    for module in (MAC_XUL, LINUX_XUL, MAC_GLUE):
        write_symbols(folder / "symbols", *records, module=module)
    return [daily_file(build_days(folder, rules=rules)) for rules in ("firefox-classic", "firefox")]


def stacks(files):
    return [sorted(totals_by_stack(content)) for content in files]


def test_firefox_gives_a_lib_one_name_on_every_platform(tmp_path):
    files = under_both(tmp_path, ping(hang(1)), ping(hang(1), modules=[MAC_XUL]), ping(hang(1), modules=[LINUX_XUL]))
    assert stacks(files) == [["Work()@XUL", "Work()@libxul.so", "Work()@xul"], ["Work()@xul"]]


def test_firefox_counts_the_mac_mozglue_as_its_own(tmp_path):
    glue = [{"frame": offset, "module": 1} for offset in ("1", "21")]
    assert stacks(under_both(tmp_path, ping(hang(1, *glue), modules=[MAC_XUL, MAC_GLUE]))) == [
        ["Work()@XUL > Work()@libmozglue.dylib"],
        ["Work()@xul > Work()@mozglue > Other()@mozglue"],
    ]


def test_firefox_takes_modules_for_scripts(tmp_path):
    assert stacks(under_both(tmp_path, ping(hang("a A.mjs:1", 0x11, "b B.mjs:2", 1)))) == [
        ["a A.mjs:1 > js::Call()@xul > b B.mjs:2 > Work()@xul"],
        ["a A.mjs:1 > b B.mjs:2 > Work()@xul"],
    ]


def test_firefox_keeps_a_script_at_the_leaf(tmp_path):
    assert stacks(under_both(tmp_path, ping(hang(1, "a.js:1", "b.js:2", "label", "deeper")))) == [
        ["Work()@xul > a.js:1"],
        ["Work()@xul > a.js:1 > b.js:2 > label"],
    ]


@pytest.mark.parametrize("leaf", [0x999, "(jit frame)", "(profiling suppressed)"])
def test_firefox_does_not_group_under_frames_that_say_nothing(tmp_path, leaf):
    files = under_both(tmp_path, ping(hang(1, leaf), hang(0x21, leaf)))
    assert [len(content["leafGroups"]["Gecko"]) for content in files] == [1, 0]


def test_firefox_keeps_deep_stacks(tmp_path):
    files = under_both(tmp_path, ping(*(hang(*[1] * depth) for depth in (299, 300, 4095, 4096))))
    assert [[stack.count("@") for stack in own] for own in stacks(files)] == [[299], [299, 300, 4095]]


def test_a_file_extends_a_preset(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "Firefox"\n[noise.lock]\nprefixes = ["Spin"]\n')
    (tmp_path / "mine.toml").write_bytes(
        b'\xef\xbb\xbfextends = "base.toml"\r\nwithout = ["PR_Lock", "container"]\r\n[hangs]\r\nmin_ms = 500\r\n'
    )
    rules = load_rules(str(tmp_path / "mine.toml"))
    assert {"Spin", "PR_Wait"} <= set(rules.noise["lock"].prefixes)
    assert "PR_Lock" not in rules.noise["lock"].prefixes
    assert "container" not in rules.noise
    assert (rules.hangs.min_ms, rules.hangs.frame_limit) == (500, 4096)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[noise.lock]\nprefixs = ["a"]', "unknown key `prefixs`.*Did you mean `prefixes`"),
        ('[noise.lock]\nprefixes = [""]', "noise.*prefixes"),
        ('extends = "firefx"', "no rules named 'firefx'.*firefox-classic"),
        ('extends = "rules.toml"', "circle"),
        ('extends = "firefox"\nwithout = ["nothing"]', "'nothing'"),
        ('[threads]\nA = "../x"', "threads"),
        ('[threads]\nA = "x"\nB = "x"', "same tag"),
        ("", "needs a first line such as extends"),
        ("[hangs", "not valid TOML"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "rules.toml").write_text(text if "extends" in text or not text else f'extends = ""\n{text}')
    with pytest.raises(UsageError, match=message):
        load_rules(str(tmp_path / "rules.toml"))
