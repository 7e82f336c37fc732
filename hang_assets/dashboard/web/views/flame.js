// One day of a whole thread as a flame graph, from its roots down or from its leaves up.

import { flameGraph } from "../components/charts/flame.js";
import { checkbox, choicesOf, searchBox, segments, select } from "../components/controls.js";
import { viewHead } from "../components/header.js";
import { functionLink } from "../components/names.js";
import { empty, panel, warning } from "../components/panel.js";
import { dateStepper } from "../components/stepper.js";
import { chosenDate, scopeText } from "../data/site.js";
import { loadSlicer } from "../data/slices.js";
import { calleeBoxes, callerBoxes } from "../data/stacks/boxes.js";
import { chooseHangs, loadHangs, narrow, sumBy, sumOf } from "../data/stacks/hangs.js";
import { findFrames, functionsMatching, loadTree, nodeWeights, ROOT } from "../data/stacks/tree.js";
import { fill, h } from "../dom.js";
import { amount, percent } from "../format.js";
import { go, param } from "../route.js";

/** @import { Box, Site, View } from "../types.js" */

const TITLE = "Flame graph";

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const date = chosenDate(site);
  const [day, slice] = [site.thread.days[date], (await loadSlicer(site))(date)];
  const head = viewHead(site, TITLE, scopeText(site), dateStepper(site, date));
  if (!day || slice.missing) {
    const cause = slice.missing ?? `Nothing in ${site.thread.name} on ${date}.`;
    return { title: TITLE, pinned: { date }, content: [head, panel({ title: date }, empty(cause))] };
  }
  const [hangs, tree] = await Promise.all([loadHangs(day), loadTree(day)]);
  const [annotation, isBottomUp, withNoise] = [
    param("annotation"),
    param("from") === "leaves",
    param("frames") === "all",
  ];
  const all = chooseHangs(hangs, slice, annotation);
  const whole = sumOf(all, hangs.weight);
  /** @param {number} weight */
  const figures = (weight) => `${amount(weight / site.index.scale, site.index.unit)}, ${percent(weight / whole)}`;
  const place = h("div", { class: "column" });

  function draw() {
    const text = param("q").trim();
    const marks = text ? functionsMatching(tree.functions, text) : null;
    const found = marks && findFrames(tree, marks);
    const rows = found ? narrow(hangs, all, (signature) => found[signature]) : all;
    const ids = marks && new Set(tree.functions.id.filter((_, row) => marks[row]));
    const under = () =>
      isBottomUp
        ? callerBoxes(tree, tree.node, sumBy(rows, hangs.weight, hangs.signature, tree.node.length), withNoise)
        : calleeBoxes(tree, [ROOT], nodeWeights(tree, hangs, rows), withNoise);
    /** @type {Box} */
    const root = { id: 0, name: site.thread.name, kind: "self", size: sumOf(rows, hangs.weight), under };
    const graph = flameGraph(root, {
      label: TITLE,
      zoomParam: "zoom",
      describe: ({ size }) => figures(size),
      link: ({ id, name }) => functionLink(id, name, { date }),
      isFound: ids ? ({ id }) => ids.has(id) : undefined,
    });
    const note = text ? `the stacks that match: ${figures(root.size)}` : figures(whole);
    fill(
      place,
      panel({ title: isBottomUp ? "Bottom-up" : "Top-down", note }, rows.length ? graph : empty("No stack matches.")),
    );
  }
  draw();
  const toolbar = h(
    "div",
    { class: "toolbar" },
    searchBox("Keep the stacks with this function or lib", draw),
    (hangs.annotations.length > 0 || annotation) &&
      select("Annotation", [["", "Any annotation"], ...choicesOf(hangs.annotations)], annotation, (value) =>
        go({ annotation: value }),
      ),
    segments(
      "Direction",
      [
        ["", "Top-down"],
        ["leaves", "Bottom-up"],
      ],
      param("from"),
      (from) => go({ from, zoom: null }),
    ),
    checkbox("Show noise frames", withNoise, (checked) => go({ frames: checked ? "all" : null, zoom: null })),
  );
  return { title: TITLE, pinned: { date }, content: [head, slice.unknown && warning(slice.unknown), toolbar, place] };
}
