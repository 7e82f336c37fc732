// A hotspot's bugs with their verdicts, and the form for a new one.

import { bugOfFunction, claimedTotals } from "../data/bugs.js";
import { stackText } from "../data/detail.js";
import { idText } from "../data/files.js";
import { hotspotsReached, loadFunctions, NONE, taggedFunctions } from "../data/search.js";
import { fill, h } from "../dom.js";
import { amount, counted, percent, sum } from "../format.js";
import { fromTemplate } from "../links.js";
import { linkTo, param, remember } from "../route.js";
import { copyButton, outsideLink } from "./controls.js";
import { bugBadge, bugLink, bugName, deadTags } from "./labels.js";
import { failure, functionName, panel } from "./panel.js";

/** @import { Bug, Detail, Site, Stack, ThreadDay } from "../types.js" */
/** @typedef {{site: Site, date: string, day: ThreadDay, detail: Detail, stacks: Stack[], title: string, text: string}} Report */

const MOSTLY = 0.5;
const MOST_FUNCTIONS = 4;
const MOST_FRAMES = 25;
/** Servers commonly refuse a request line of more than 8 KB. */
const LONGEST_ADDRESS = 7500;

/** @param {Report} report */
export function bugPanel(report) {
  const { site, detail, stacks } = report;
  const claims = claimedTotals(site.index.bugs, stacks);
  const isClaimed = sum(claims.map(([, total]) => total)) > MOSTLY * detail.total;
  const form = bugForm(report);
  return panel(
    { title: "Bug", note: !claims.length && "none claims it" },
    h(
      "div",
      { class: "body" },
      claims.map(([bug, total]) => bugCard(site, bug, `Claims ${percent(total / (detail.total || 1))} of it.`)),
      isClaimed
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
    deadTags(bug),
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
  const usualTag = suggestedTag(report);
  const input = h("input", { id: "tag", value: param("tag") || usualTag, spellcheck: "false", oninput: update });
  const preview = h("div", { class: "stacked note", role: "status", "aria-label": "What the tag would claim" });
  const actions = h("div", { class: "toolbar" });

  async function update() {
    const tag = input.value.trim().replace(/^\[bhr:(.*)\]$/, "$1");
    if (input.isConnected) remember({ tag: tag === usualTag ? null : tag });
    const address = newBugAddress(report, tag);
    fill(
      actions,
      address && outsideLink(address, "File a bug", "button primary"),
      copyButton("Copy report", () => description(report, Infinity)),
    );
    const typed = input.value;
    const lines = await claimPreview(report, tag).catch(failure);
    if (input.value === typed) fill(preview, lines);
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

/** The hotspot's name where its frame spells that out, and otherwise the longest piece that the two share. @param {Report} report */
function suggestedTag({ detail, stacks: [stack] }) {
  const spelled = stack?.frames[stack.hotspotAt]?.name ?? "";
  const pieces = [...detail.name.split("]"), ...spelled.split(/[(<\]]/).filter((piece) => detail.name.includes(piece))];
  return pieces.filter((piece) => spelled.includes(piece)).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** @param {Report} report @param {string} tag */
async function claimPreview({ site, date, day, detail, stacks }, tag) {
  if (!tag) return "Without a tag, the bug claims nothing.";
  if (tag.includes("]")) return h("span", { class: "warn" }, "A tag ends at its first ], so it cannot hold one.");
  const { unit, scale, bugs } = site.index;
  const functions = await loadFunctions(day);
  const rows = taggedFunctions(functions, [tag]);
  if (!rows.length) return h("span", { class: "warn" }, `No function on ${date} contains this. Letter case counts.`);
  const reached = (await hotspotsReached(day, rows)).filter((row) => row !== NONE);
  const own = sum(
    stacks.filter(({ frames }) => frames.some(({ name }) => name.includes(tag))).map(({ total }) => total),
  );
  const totals = new Map(rows.map((row) => [functions.name[row], functions.inclusive[row] / scale]));
  const heaviest = [...totals].sort((a, b) => b[1] - a[1]);
  const rivals = new Set(heaviest.flatMap(([name]) => bugOfFunction(bugs, name) ?? []));
  const isPartial = stacks.length < detail.signatures;
  return [
    h(
      "p",
      {},
      `It would claim ${isPartial ? "at least " : ""}${percent(own / (detail.total || 1))} of this hotspot. On ${date} it matches ${counted(totals.size, "function")}, in the stacks of `,
      h("a", { href: linkTo("hotspots", { q: tag, date }) }, counted(reached.length, "hotspot")),
      ":",
    ),
    h(
      "ul",
      { class: "claims" },
      heaviest.slice(0, MOST_FUNCTIONS).map(([name, total]) => h("li", {}, functionName(name), amount(total, unit))),
    ),
    totals.size > MOST_FUNCTIONS &&
      h("p", { class: "warn" }, `And ${counted(totals.size - MOST_FUNCTIONS, "more function")}. It may be too broad.`),
    rivals.size > 0 && h("p", { class: "warn" }, `Already tagged by ${[...rivals].map(bugName).join(", ")}.`),
  ];
}

/** With as much of the stack as fits. @param {Report} report @param {string} tag */
function newBugAddress(report, tag) {
  for (let frames = MOST_FRAMES; ; frames--) {
    const address = fromTemplate(report.site.index.links.new_bug, {
      summary: report.title,
      tag: tag && `[bhr:${tag}]`,
      description: description(report, frames),
    });
    if (!address || address.length <= LONGEST_ADDRESS || !frames) return address;
  }
}

/** Names stand in fenced blocks, where a tracker's Markdown leaves them as text. @param {Report} report @param {number} frames */
function description({ site, date, detail, stacks, text }, frames) {
  const link = linkTo("hotspot", { id: idText(detail.id), date, dataset: site.index.name, thread: site.thread.tag });
  const blocks = [
    text,
    stacks[0]?.frames.length && `Heaviest stack, innermost first:\n${stackText(stacks[0], frames)}`,
  ];
  const body = blocks.filter(Boolean).join("\n\n");
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}\n${body}\n${fence}\n\n${new URL(link, location.href)}`;
}
