"""The sample Firefox hangs on these. Names are in the style of its source; the stacks and weights are made up."""

import itertools
import random
from dataclasses import dataclass
from typing import Literal

Binary = Literal["label", "xul", "mozglue", "system"]
Call = tuple[str, Binary]

REGRESSED_FUNCTION = "mozilla::places::Database::BackupAndReplaceDatabaseFile"
FIXED_FUNCTION = "gfxPlatformFontList::InitOtherFamilyNames"
HOSTILE_FUNCTION = '=HYPERLINK("x") <img src=x onerror=alert`1`> modules/Untrusted.sys.mjs'
"""It shows that names stay text, in the page and in a spreadsheet."""


def _calls(text: str, binary: Binary = "xul") -> tuple[Call, ...]:
    """Read calls that are separated by ` > `, caller first. One that names a script is a label."""
    return tuple((name, "label" if ".mjs" in name or name[0] == "(" else binary) for name in text.split(" > "))


EVENT_LOOP = _calls(
    "XREMain::XRE_main(int, char**) > nsAppStartup::Run() > nsBaseAppShell::Run() > MessageLoop::Run()"
    " > NS_ProcessNextEvent(nsIThread*, bool) > nsThread::ProcessNextEvent(bool, bool*)"
    " > mozilla::TaskController::ProcessPendingMTTask(bool) > mozilla::RunnableTask::Run()"
)

_SCRIPT = "mozilla::dom::Function::Call(JSContext*) > js::Call(JSContext*) > js::RunScript(JSContext*)"
ENTRIES = {
    "nsTimerEvent": _calls("nsTimerEvent::Run() > nsTimerImpl::Fire(int)"),
    "IdleRunnable": _calls("mozilla::IdleTaskRunner::Run() > mozilla::dom::IdleRequest::IdleRun(double, bool)"),
    "MessageTask": _calls(
        "mozilla::ipc::MessageChannel::MessageTask::Run() > mozilla::ipc::MessageChannel::DispatchMessage(Message&&)"
    ),
    "VsyncNotify": _calls("mozilla::VsyncRefreshDriverTimer::NotifyVsync() > nsRefreshDriver::Tick(TimeStamp)"),
    "InputEvent": _calls(
        "mozilla::PresShell::HandleEvent(nsIFrame*) > mozilla::EventDispatcher::Dispatch(nsISupports*)"
        " > mozilla::EventListenerManager::HandleEventInternal(WidgetEvent*)"
    ),
    "PromiseJob": _calls(f"mozilla::CycleCollectedJSContext::PerformMicroTaskCheckPoint(bool) > {_SCRIPT}"),
}

LEAVES: dict[str, tuple[Call, ...]] = {
    "itself": (),
    "disk": _calls("ReadFile > NtReadFile", "system"),
    "lock": (("mozilla::detail::MutexImpl::lock()", "mozglue"), *_calls("AcquireLock > WaitOnAddress", "system")),
    "allocator": _calls("moz_xmalloc(size_t) > arena_t::MallocLarge(size_t, bool)", "mozglue"),
    "ipc": (*_calls("mozilla::ipc::MessageChannel::Send(Message*, Message*)"), ("WaitForObjects", "system")),
    "container": (*_calls("nsTArray_Impl<int>::AppendElements(size_t)"), ("memmove", "system")),
}


@dataclass(frozen=True)
class DemoCause:
    thread: str
    share: float
    typical_ms: float
    entries: tuple[str, ...]
    calls: tuple[Call, ...]
    usual_leaf: str

    def holds(self, function: str) -> bool:
        return self.calls[-1][0].startswith(function)


# A row has a share, the typical milliseconds past 128, the entries, the usual leaf and the calls.
_MAIN = (
    (9, 190, "nsTimerEvent IdleRunnable", "itself", "nsJSContext::RunCycleCollectorSlice(TimeStamp)"
     " > nsCycleCollector::Collect(CCReason) > nsCycleCollector::MarkRoots(SliceBudget&)"),
    (7, 260, "IdleRunnable PromiseJob InputEvent", "disk", "nsNavHistory::ExecuteQuery(nsINavHistoryQuery*)"
     f" > mozilla::places::Database::EnsureConnection() > {REGRESSED_FUNCTION}(nsIFile*)"),
    (7, 330, "VsyncNotify MessageTask", "disk", "gfxFontGroup::BuildFontList()"
     f" > gfxPlatformFontList::FindAndAddFamilies(const nsACString&) > {FIXED_FUNCTION}(bool)"),
    (6, 120, "VsyncNotify", "ipc", "nsViewManager::ProcessPendingUpdates()"
     " > mozilla::layers::WebRenderLayerManager::FlushRendering() > PCompositorBridgeChild::SendFlushRendering()"),
    (5, 150, "PromiseJob", "container", "saveState modules/SessionSaver.sys.mjs:288"
     " > collectWindowData modules/SessionStore.sys.mjs:5120"),
    (4, 420, "InputEvent", "lock", "nsBaseClipboard::GetData(nsITransferable*)"
     " > nsClipboard::GetNativeClipboardData(nsITransferable*)"),
    (3, 90, "PromiseJob InputEvent", "itself", "onQueryResults modules/UrlbarView.sys.mjs:740"
     " > updateRows modules/UrlbarView.sys.mjs:1302"),
    (3, 520, "MessageTask", "disk", "mozilla::dom::ContentParent::LaunchSubprocess(ProcessPriority)"
     " > mozilla::ipc::GeckoChildProcessHost::WaitForProcessHandle()"),
    (2, 200, "nsTimerEvent", "disk", "mozilla::Preferences::SavePrefFileBlocking()"
     " > nsAtomicFileOutputStream::Finish()"),
    (2, 110, "MessageTask InputEvent", "allocator", "mozilla::a11y::DocAccessibleParent::RecvShowEvent()"
     " > mozilla::a11y::RemoteAccessible::ApplyCache(CacheUpdateType)"),
    (1, 140, "PromiseJob", "itself", f"observe modules/Observers.sys.mjs:61 > {HOSTILE_FUNCTION}:7"),
)  # fmt: skip
_CHILD = (
    (14, 170, "PromiseJob InputEvent", "itself", "mozilla::dom::ScriptLoader::EvaluateScript() > (content script)"),
    (11, 130, "VsyncNotify InputEvent", "itself", "mozilla::PresShell::DoReflow(nsIFrame*, bool)"
     " > nsBlockFrame::Reflow(ReflowOutput&) > nsBlockFrame::Reflow(ReflowOutput&) > nsLineLayout::ReflowFrame()"),
    (8, 100, "VsyncNotify", "lock", "mozilla::RestyleManager::ProcessPendingRestyles()"
     " > mozilla::ServoStyleSet::StyleDocument(ServoTraversalFlags)"),
    (7, 210, "IdleRunnable nsTimerEvent", "allocator", "nsJSContext::GarbageCollectNow(JS::GCReason)"
     " > js::gc::GCRuntime::incrementalSlice(SliceBudget&) > js::GCMarker::markUntilBudgetExhausted()"),
    (5, 160, "VsyncNotify", "container", "nsLayoutUtils::PaintFrame(nsIFrame*)"
     " > nsIFrame::BuildDisplayListForChild(nsDisplayListBuilder*)"),
    (4, 280, "PromiseJob", "ipc", "mozilla::dom::LSObject::GetItem(const nsAString&)"
     " > mozilla::dom::PBackgroundLSDatabaseChild::SendCreateSnapshot()"),
    (3, 240, "PromiseJob VsyncNotify", "ipc", "mozilla::ClientWebGLContext::GetProgramParameter(uint32_t)"
     " > mozilla::dom::PWebGLChild::SendGetLinkResult(uint64_t)"),
)  # fmt: skip

_AREAS = ("dom", "net", "gfx", "layers", "widget", "image", "storage", "media", "intl")
_SUBJECTS = ("Cookie", "Frame", "Surface", "Cache", "Glyph", "Stream", "Selection", "Permission", "Texture", "Index")
_ROLES = ("Service", "Manager", "Builder", "Reader", "Tracker", "Queue")
_VERBS = ("Flush", "Rebuild", "Load", "Sort", "Decode", "Notify", "Sweep", "Merge")


def make_causes(minor_count: int, rng: random.Random) -> list[DemoCause]:
    """Return the named causes, and then a long tail of minor ones."""
    causes = [
        DemoCause(thread, share, ms, tuple(entries.split()), _calls(calls), leaf)
        for thread, rows in (("Gecko", _MAIN), ("Gecko_Child", _CHILD))
        for share, ms, entries, leaf, calls in rows
    ]
    names = [
        f"mozilla::{area}::{subject}{role}::{verb}{thing}()"
        for area, subject, role, verb, thing in itertools.product(_AREAS, _SUBJECTS, _ROLES, _VERBS, _SUBJECTS)
    ]
    for rank in range(minor_count):
        calls = _calls(" > ".join(rng.sample(names, rng.randint(2, 14))))
        entries = tuple(rng.sample(list(ENTRIES), rng.randint(1, 3)))
        thread = rng.choice(("Gecko", "Gecko_Child"))
        causes.append(
            DemoCause(thread, 12 / (rank + 8), rng.uniform(50, 250), entries, calls, rng.choice(list(LEAVES)))
        )
    return causes
