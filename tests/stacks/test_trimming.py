import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.stacks import drawn, frames, trim_stacks

LOOP = "nsThread::ProcessNextEvent(bool, bool*)@xul"
BRIDGE = "static bool XPC_WN_Call()@xul > XPCWrappedNative::CallMethod(X)@xul > NS_InvokeByIndex@xul"
SAME = None

CLASSIC = {
    "the innermost event loop goes, with its callers": (f"a@xul > {LOOP} > b@xul > {LOOP} > c@xul", "c@xul"),
    "an event loop at the leaf leaves nothing": (f"a@xul > {LOOP}", ""),
    "only the call that left Firefox stays": ("a@xul > b@user32 > c@ntdll > d@ntdll", "a@xul > b@user32"),
    "foreign frames between ours stay": ("a@xul > b@user32 > c@user32 > d@XUL", SAME),
    "hooks belong to the tail": ("a@xul > b@k32 > m::InterposedNtRead@xul > c@ntdll", "a@xul > b@k32"),
    "with no own frame nothing goes": ("a@ntdll > b@ntdll > c@ntdll", SAME),
    "the engine between scripts goes": (
        "a.js:1 > js::Call@xul > (unresolved) > self-hosted:3 > w@xul",
        "a.js:1 > self-hosted:3 > w@xul",
    ),
    "the engine before native work stays": ("a.js:1 > js::Call@xul > w@xul", SAME),
    "the engine at the leaf stays": ("a.js:1 > js::Call@xul > js::GC@xul", SAME),
    "the engine before XPConnect goes": (
        "a.xul > JS::Call@xul > static bool XPC_WN_Get@xul",
        "a.xul > static bool XPC_WN_Get@xul",
    ),
    "a native function is no script": ("a.js@xul > js::Call@xul > b.js@xul", SAME),
    "the bridge goes": (f"a.js:1 > {BRIDGE} > w@xul", "a.js:1 > w@xul"),
    "the bridge at the leaf stays": (f"a.js:1 > {BRIDGE}", SAME),
    "rules do not see each other's marks": (f"a.js > js::Call@xul > {BRIDGE} > w@xul", f"a.js > {BRIDGE} > w@xul"),
}


@pytest.mark.parametrize(("stack", "signature"), CLASSIC.values(), ids=CLASSIC)
def test_classic(stack, signature):
    assert drawn(trim_stacks([frames(stack)], "firefox-classic")[0]) == (stack if signature is SAME else signature)


@settings(max_examples=30)
@given(
    st.lists(
        st.sampled_from([stack for stack, _ in CLASSIC.values()] + ["", "a.js", "js::Call@xul", "b.js > js::A@xul"]),
        min_size=1,
    )
)
def test_neighbours_do_not_affect_a_stack(texts):
    stacks = list(map(frames, texts))
    assert trim_stacks(stacks, "firefox") == [trim_stacks([stack], "firefox")[0] for stack in stacks]
