// Who calls a function, what it calls, and its stacks side by side.

import { flameGraph } from "../../components/charts/flame.js";
import { checkbox, copyButton } from "../../components/controls.js";
import { functionLink } from "../../components/names.js";
import { footnote, panel } from "../../components/panel.js";
import { calleeBoxes, callerBoxes } from "../../data/stacks/boxes.js";
import { sumOf } from "../../data/stacks/hangs.js";
import { heaviestNodes, stackText } from "../../data/stacks/subject.js";
import { nodeWeights, ROOT } from "../../data/stacks/tree.js";
import { fill, h } from "../../dom.js";
import { amount, counted, number, percent, sum } from "../../format.js";
import { param, remember } from "../../route.js";
import { variantsView } from "./variants.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Box, Site } from "../../types.js" */

/** @param {Site} site @param {Subject} subject */
export function stackPanels(site, subject) {
  const { id, name, date, hangs, tree, holding, called, outermost, stacks, stackCount, total } = subject;
  const { unit, scale } = site.index;
  const place = h("div", { class: "column" });
  const [callers, callWeights] = [called.map(([node]) => tree.caller[node]), called.map(([, weight]) => weight)];
  const tops = (subject.scope === "function" ? called : heaviestNodes(hangs, holding, outermost))
    .map(([node]) => node)
    .filter((node) => node !== ROOT);
  const weights = nodeWeights(tree, hangs, holding);
  const rest = total - sum(stacks.map((stack) => stack.total));
  const leftOut = `These are the ${number(stacks.length)} heaviest stacks. Left out: ${counted(stackCount - stacks.length, "stack")} with ${amount(rest, unit)}, ${percent(rest / total)} of it.`;

  /** @param {string} label @param {string} zoomParam @param {number} size @param {Box[]} under */
  const graph = (label, zoomParam, size, under) =>
    flameGraph(/** @type {Box} */ ({ id, name, kind: "self", size, under: () => under }), {
      ...{ label, zoomParam },
      describe: (box) => `${amount(box.size / scale, unit)}, ${percent(box.size / size)}`,
      link: (box) => functionLink(box.id, box.name, { date }),
    });

  /** @param {boolean} unfolded */
  function draw(unfolded) {
    const toggle = checkbox("Show noise and inline frames", unfolded, (checked) => {
      remember({ frames: checked ? "all" : null, zoom: null, callees: null });
      draw(checked);
    });
    const callees = calleeBoxes(tree, tops, weights, unfolded);
    fill(
      place,
      panel(
        { title: "Callers", note: "the function on top, and what called it below", tools: toggle },
        graph("Flame graph of callers", "zoom", total * scale, callerBoxes(tree, callers, callWeights, unfolded)),
      ),
      callees.length > 0 &&
        panel(
          { title: "Callees", note: "of all the stacks that hold it" },
          graph("Flame graph of callees", "callees", sumOf(holding, hangs.weight), callees),
        ),
      panel(
        {
          title: "Variants",
          note: `of ${counted(stacks.length, "stack")}, innermost frame first`,
          tools: copyButton("Copy heaviest stack", () => stackText(subject.heaviest)),
        },
        variantsView(site, subject, unfolded),
        stacks.length < stackCount && footnote(leftOut),
      ),
    );
  }
  draw(param("frames") === "all");
  return place;
}
