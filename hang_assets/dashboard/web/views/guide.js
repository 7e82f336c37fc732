import { panel } from "../components/panel.js";
import { words } from "../data/site.js";
import { h } from "../dom.js";
import { capitalized, perText } from "../format.js";

/** @import { Site, View } from "../types.js" */

/** Only the terms that this dataset has are explained, in its own words. @param {Site} site @returns {Record<string, Record<string, string | false>>} */
function sections(site) {
  const { traits, biases, unit } = site.index;
  const { event, recording, total } = words(site);
  const per = site.known.get(site.newest)?.basis.per ?? traits.exposure;
  const isCpuLike = unit === "ms" && per === "recorded hour";
  return {
    Terms: {
      [capitalized(event)]:
        event === "hang" ? "A task that kept a thread busy for too long." : "One stack that the profiler recorded.",
      "Build date": traits.arrives_late
        ? "The day on which the software was built, not the day on which it hung. Late reports from an old build cannot reopen a fix."
        : `The day that a ${recording} belongs to.`,
      Label: `A key and a value of a whole ${recording}, such as its platform or release. A label that you choose holds in every view.`,
      Function: `A frame's identity, which stays the same from build to build. With its callees, its ${total} is that of every stack that holds it.`,
      Hotspot: "A function with its own stacks: those in which it is the innermost frame that says what was going on.",
      Noise:
        "Frames that say how something was done, and not why: locks, allocators, the runtime, system calls. The rules name them.",
      "Code area": "A hotspot's script, or its outer namespaces or packages, or else its lib.",
      Mechanism: "The kind of noise frame in which a stack ends, or the hotspot's own code if it ends in none.",
      Variant: "A function's stacks that have the same callers, once noise is set aside.",
      Rate: `The ${total} per ${perText(per)}.${isCpuLike ? " In a CPU profile, 1 s per second is one core kept busy." : ""} ${biases[per]}`,
      Unknown: "A day that is missing, or whose symbols are. It is a gap in a chart, and never a zero.",
      Finding:
        "A lasting change in a function's rate, or a notice about the data. A regression stays open until the rate recovers.",
      Onset: "The first bad build date. The cause landed between the last good one and this.",
      Verdict:
        "What became of a function or bug after a fix: fixed, reduced, moved, unchanged, worse, or too early to say.",
      Tag: "[bhr:TEXT] in a bug matches every stack with a function whose name contains TEXT. Where two bugs could, the frame nearest the leaf decides.",
      Provisional: `A young day, whose ${recording}s are still arriving. Its rates count, and its totals will grow.`,
      "Usual share":
        "The share that a label or annotation has in the whole thread on that day. It is the tick on each bar.",
      "±": unit === "bytes" && "Three sigma, where bytes are a sampling heap profiler's estimate.",
    },
    "From a regression to its fix": {
      "1. Check": "Open the top finding. Look at the volume and the symbol coverage across its onset.",
      "2. Understand":
        "The callees say where the added cost goes, and the callers say who asks for it. Read the suspects, or diff the days around the onset.",
      "3. File": "Check what the tag would match, and file the prefilled bug.",
      "4. Verify":
        "On the function's page, choose the first day or release with the fix. A bug with a fixed_in date in the settings keeps its verdict on the overview.",
    },
    Keys: {
      "/": "Search.",
      "[ and ]": "Go to the previous or next build date.",
      "In a flame graph": "The arrows move, and Enter zooms.",
      "In a chart": "The arrows read the values, Enter opens a day, and + and - zoom.",
    },
  };
}

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const panels = Object.entries(sections(site)).map(([title, terms]) =>
    panel(
      { title },
      h(
        "dl",
        { class: "terms" },
        Object.entries(terms).map(
          ([term, meaning]) => meaning && h("div", {}, h("dt", {}, term), h("dd", {}, meaning)),
        ),
      ),
    ),
  );
  return { title: "Guide", content: [h("h1", {}, "Guide"), h("div", { class: "column guide" }, panels)] };
}
