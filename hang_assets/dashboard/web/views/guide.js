import { panel } from "../components/panel.js";
import { h } from "../dom.js";

/** @import { View } from "../types.js" */

/** @type {Record<string, Record<string, string>>} */
const SECTIONS = {
  Terms: {
    Hang: "A task that kept a thread busy for too long. Other datasets count samples, bytes or allocations instead.",
    "Build date":
      "The day on which the software was built, not the day on which it hung. Late reports from an old build cannot reopen a fix.",
    Hotspot:
      "The innermost frame of a stack that says what was going on. It keeps its id across days, platforms and changes of spelling.",
    Noise:
      "Frames that say how the time went, and not why: locks, allocators, IPC, the script engine, system calls. The rules name them.",
    "Code area": "A hotspot's script, or its outer namespaces or packages, or else its lib.",
    Mechanism: "The kind of noise frame in which a stack ends, or the hotspot's own code if it ends in none.",
    Variant: "A hotspot's stacks that have the same callers, once noise is set aside.",
    Rate: "A day's total divided by its usage hours, or else by its pings or profiles. Only clients that hung send pings, so a change in how many hang at all is understated.",
    Finding:
      "A lasting change in a hotspot's rate, or a notice about the data. A regression stays open until the rate recovers.",
    Onset: "The first bad build date. The cause landed between the last good one and this.",
    Verdict: "What became of a bug after its fix: fixed, reduced, moved, unchanged, worse, or too early to say.",
    Tag: "[bhr:TEXT] in a bug claims every stack with a function whose name contains TEXT. Where two bugs could, the frame nearest the leaf decides.",
    Provisional: "A young day, whose pings are still arriving. Its rates count, and its totals will grow.",
    "Usual share":
      "The share that a platform, annotation or runnable has in the whole thread on that day. It is the tick on each bar.",
    "±": "Three sigma, where bytes are a sampling heap profiler's estimate.",
  },
  "From a regression to its fix": {
    "1. Check": "Open the top finding. Look at its clients, and at volume and symbol coverage across the onset.",
    "2. Understand":
      "The leaf says what it waits on, and the callers and variants say who asks for it. Diff the days around the onset to see what changed with it.",
    "3. File": "Check what the tag would claim, and file the prefilled bug.",
    "4. Verify":
      "Give the bug a fixed_in date in the settings, and its verdict appears here. For any other hotspot, run hang-assets verdict ID --since DATE.",
  },
  Keys: {
    "/": "Search the hotspots.",
    "[ and ]": "Go to the previous or next build date.",
    Arrows: "Move within the flame graph. Enter zooms.",
  },
};

/** @returns {View} */
export function guide() {
  const panels = Object.entries(SECTIONS).map(([title, terms]) =>
    panel(
      { title },
      h(
        "dl",
        { class: "terms" },
        Object.entries(terms).map(([term, meaning]) => h("div", {}, h("dt", {}, term), h("dd", {}, meaning))),
      ),
    ),
  );
  return { title: "Guide", content: [h("h1", {}, "Guide"), h("div", { class: "column guide" }, panels)] };
}
