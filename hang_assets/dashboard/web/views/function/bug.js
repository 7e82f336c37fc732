// The bugs that tag a function's stacks, with their verdicts, and the form for a new one.

import { copyButton, outsideLink } from "../../components/controls.js";
import { bugBadge, bugLink, bugName, tagFault } from "../../components/names.js";
import { functionName, panel } from "../../components/panel.js";
import { bugOfFunction, isTagged } from "../../data/bugs.js";
import { narrow, sumOf } from "../../data/stacks/hangs.js";
import { heaviestNodes } from "../../data/stacks/subject.js";
import { findFrames, inclusiveWeights, nodeWeights, ROOT } from "../../data/stacks/tree.js";
import { fill, h } from "../../dom.js";
import { amount, counted, percent, sum } from "../../format.js";
import { linkTo, param, remember } from "../../route.js";
import { newBugAddress, reportText } from "./report.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Bug, Site } from "../../types.js" */
/** @import { Report } from "./report.js" */

const MOSTLY = 0.5;
const MOST_FUNCTIONS = 4;

/** Say how much of a function each bug tags. The tagged frame nearest the leaf decides. @param {Site} site @param {Subject} subject */
export function taggedTotals({ index: { bugs, scale } }, { hangs, tree, rows }) {
  if (!bugs.length) return [];
  const bugOf = tree.functions.spelling.map((spelling) => bugOfFunction(bugs, spelling));
  /** @type {Map<Bug, number>} */
  const totals = new Map();
  for (const [node, weight] of heaviestNodes(hangs, rows, findFrames(tree, bugOf))) {
    const bug = node !== ROOT && bugOf[tree.function[node]];
    if (bug) totals.set(bug, (totals.get(bug) ?? 0) + weight / scale);
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}

/** @param {Report} report @param {[Bug, number][]} tagged */
export function bugPanel(report, tagged) {
  const { site, subject } = report;
  const isCovered = sum(tagged.map(([, total]) => total)) > MOSTLY * subject.total;
  const form = bugForm(report);
  return panel(
    { title: "Bug", note: !tagged.length && "none tags it" },
    h(
      "div",
      { class: "body" },
      tagged.map(([bug, total]) => bugCard(site, bug, `It tags ${percent(total / (subject.total || 1))} of this.`)),
      isCovered
        ? h("details", { open: Boolean(param("tag")) }, h("summary", { class: "note" }, "File another"), form)
        : form,
    ),
  );
}

/** @param {Site} site @param {Bug} bug @param {string} note */
function bugCard(site, bug, note) {
  const { verdict } = bug;
  return h(
    "div",
    { class: "stacked" },
    h("div", {}, h("b", {}, bugLink(site, bug)), " ", bugBadge(bug), " ", bug.summary),
    verdict && h("p", { class: "verdict" }, verdict.text),
    tagFault(bug),
    h(
      "div",
      { class: "toolbar" },
      verdict && copyButton("Copy verdict", () => verdict.text),
      h("span", { class: "note" }, note),
    ),
  );
}

/** @param {Report} report */
function bugForm(report) {
  const usualTag = suggestedTag(report.subject);
  const input = h("input", { id: "tag", value: param("tag") || usualTag, spellcheck: "false", oninput: update });
  const preview = h("div", { class: "stacked note", role: "status", "aria-label": "What the tag would match" });
  const actions = h("div", { class: "toolbar" });
  const weights = nodeWeights(report.subject.tree, report.subject.hangs, report.subject.all);
  const typedTag = () => input.value.trim().replace(/^\[bhr:(.*)\]$/, "$1");

  function update() {
    const tag = typedTag();
    if (input.isConnected) remember({ tag: tag === usualTag ? null : input.value });
    const address = () => newBugAddress(report, tag);
    const first = address();
    const link = first && outsideLink(first, "File a bug", "button primary");
    // The draft links back to the view as it stands when the reader reaches for it, with any zoom or measure.
    for (const sign of ["pointerenter", "focus", "click"])
      if (link) link.addEventListener(sign, () => link.setAttribute("href", String(address())));
    fill(
      actions,
      link,
      copyButton("Copy report", () => reportText(report, tag)),
    );
    fill(preview, tagPreview(report, tag, weights));
  }
  update();
  return h(
    "div",
    { class: "column" },
    h("label", { class: "stacked" }, h("span", { class: "note" }, "Tag, filed as [bhr:…]"), input),
    preview,
    actions,
  );
}

/** Suggest the function's name where its frame spells that out, and otherwise the longest piece that the two share. @param {Subject} subject */
function suggestedTag({ name, spelling }) {
  const pieces = [...name.split("]"), ...spelling.split(/[(<\] ]/).filter((piece) => name.includes(piece))];
  return pieces.filter((piece) => spelling.includes(piece)).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** @param {Report} report @param {string} tag @param {Float64Array} weights These are by node. */
function tagPreview({ site, subject: { date, hangs, tree, all, rows, total } }, tag, weights) {
  if (!tag) return "Without a tag, the bug matches nothing.";
  if (tag.includes("]")) return h("span", { class: "warn" }, "A tag ends at its first ], so it cannot hold one.");
  const { unit, scale, bugs } = site.index;
  const marks = tree.functions.spelling.map((spelling) => isTagged(spelling, tag));
  const functions = inclusiveWeights(tree, weights, marks);
  if (!functions.length)
    return h("span", { class: "warn" }, `No function on ${date} contains this. Letter case counts.`);
  const found = findFrames(tree, marks);
  const [reached, own] = [all, rows].map((chosen) => narrow(hangs, chosen, (signature) => found[signature]));
  const hotspots = heaviestNodes(hangs, reached, hangs.hotspot).length;
  const rivals = new Set(
    tree.functions.spelling.flatMap((spelling, row) => (marks[row] && bugOfFunction(bugs, spelling)) || []),
  );
  return [
    h(
      "p",
      {},
      `It would tag ${percent(sumOf(own, hangs.weight) / scale / (total || 1))} of this. On ${date} it matches ${counted(functions.length, "function")}, in the stacks of `,
      h("a", { href: linkTo("hotspots", { q: tag, date }) }, counted(hotspots, "hotspot")),
      ":",
    ),
    h(
      "ul",
      { class: "tagged" },
      functions
        .slice(0, MOST_FUNCTIONS)
        .map(({ name, weight }) => h("li", {}, functionName(name), amount(weight / scale, unit))),
    ),
    functions.length > MOST_FUNCTIONS &&
      h(
        "p",
        { class: "warn" },
        `And ${counted(functions.length - MOST_FUNCTIONS, "more function")}. It may be too broad.`,
      ),
    rivals.size > 0 && h("p", { class: "warn" }, `Already tagged by ${[...rivals].map(bugName).join(", ")}.`),
  ];
}
