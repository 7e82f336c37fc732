// One hotspot: its history, and one day of it in full.

import { bugPanel } from "../components/bug.js";
import { checkbox, copyButton, outsideLink } from "../components/controls.js";
import { durationsPanel } from "../components/durations.js";
import { findingPanel } from "../components/finding.js";
import { flameGraph } from "../components/flame.js";
import { historyPanel } from "../components/history.js";
import { estimate, FINDING_TONES } from "../components/labels.js";
import { figures, footnote, functionName, later, panel } from "../components/panel.js";
import { noiseName, sharesPanel } from "../components/shares.js";
import { dateStepper } from "../components/stepper.js";
import { variantsView } from "../components/variants.js";
import { bugOfFunction } from "../data/bugs.js";
import { loadDetail, stackText } from "../data/detail.js";
import { idText, parseId, Problem } from "../data/files.js";
import { concerns, threadFindings } from "../data/findings.js";
import { loadHistory } from "../data/history.js";
import { chosenDate, whyUnknown, words } from "../data/site.js";
import { fill, h } from "../dom.js";
import { amount, capitalized, counted, number, percent, sum } from "../format.js";
import { fromTemplate, sourceQuery } from "../links.js";
import { param, remember } from "../route.js";

/** @import { Mark } from "../components/history.js" */
/** @import { Detail, Finding, Site, Stack, View } from "../types.js" */

const SKEW = 0.15;
const MOSTLY = 0.5;

/** @param {Site} site @returns {Promise<View>} */
export async function hotspot(site) {
  const id = parseId(param("id"));
  if (id === null) throw new Problem(`“${param("id")}” is not a hotspot's id, which is 12 hexadecimal digits.`);
  const wanted = chosenDate(site);
  const cells = await loadHistory(site, id);
  // A link outlives its hotspot: a day without it shows the nearest day that had it.
  const date = (cells.findLast((cell) => cell.date <= wanted) ?? cells[0])?.date;
  const day = site.thread.days[date];
  const detail = day && (await loadDetail(day, id, site.index.scale));
  if (!day || !detail) throw new Problem(`Hotspot ${idText(id)} has never been seen in ${site.thread.name}.`);

  const findings = threadFindings(site).filter((finding) => concerns(finding, idText(id), detail.name));
  const summary = summaryOf(site, date, detail);
  const open = findings.find(({ kind, recovered }) => kind === "regression" && !recovered);
  const report = {
    title:
      `${capitalized(words(site).event === "hang" ? "hang" : words(site).total)}${open ? " regression" : ""} in ${detail.name}`
        .slice(0, 250)
        .toWellFormed(),
    text: [
      detail.name,
      summary,
      open?.summary,
      open && `First bad build date ${open.onset}; last good ${open.last_good ?? "unknown"}.`,
    ]
      .filter(Boolean)
      .join("\n"),
  };
  const stacks = detail.loadStacks();
  const durations = words(site).event === "hang" && durationsPanel(detail.durations, site.index.duration_edges);
  const absence = site.known.has(wanted) ? `Not seen on ${wanted}.` : whyUnknown(site, wanted);
  const content = [
    h(
      "div",
      { class: "hotspot-head" },
      titleRow(site, wanted, detail),
      date !== wanted &&
        h(
          "p",
          {},
          h("b", {}, absence),
          ` The details are of ${date}, when it was ${date < wanted ? "last" : "first"} seen.`,
        ),
      h("p", { class: "dim" }, summary),
    ),
    h(
      "div",
      { class: "split even" },
      h(
        "div",
        { class: "column" },
        findings.map((finding) => findingPanel(site, finding, detail)),
        historyPanel(site, cells, site.known.has(wanted) ? wanted : date, marksOf(site, detail, findings)),
      ),
      h(
        "div",
        { class: "column" },
        dayPanel(site, date, detail),
        later(stacks.then((loaded) => bugPanel({ site, date, day, detail, stacks: loaded, ...report }))),
        // A finding makes the other column longer, and this fills the room beside it.
        findings.length > 0 && durations,
      ),
    ),
    h(
      "div",
      { class: "row" },
      !findings.length && durations,
      detail.leaves.some(({ label, usual }) => label || usual < 1) &&
        sharesPanel("At the leaf", detail.leaves, { name: noiseName }),
      detail.platforms.some(({ usual }) => usual < 1) && sharesPanel("Platforms", detail.platforms),
      detail.annotations.length > 0 && sharesPanel("Annotations", detail.annotations, { overlap: true }),
      detail.runnables.some(({ label }) => label) && sharesPanel("Runnables", detail.runnables),
    ),
    later(stacks.then((loaded) => stackPanels(site, detail, loaded))),
  ];
  return { title: detail.name, content };
}

/** @param {Site} site @param {string} date @param {Detail} detail */
function titleRow(site, date, { id, name, lib }) {
  const source = fromTemplate(site.index.links.source, { function: sourceQuery(name) });
  return h(
    "div",
    { class: "title" },
    h("h1", {}, functionName(name)),
    h(
      "span",
      { class: "note" },
      [lib, idText(id)].filter(Boolean).join(" · "),
      source && [" · ", outsideLink(source, "Search the source")],
    ),
    h("div", { class: "tools" }, dateStepper(site, date)),
  );
}

/** @param {Site} site @param {string} date @param {Detail} detail */
function summaryOf(
  site,
  date,
  { total, share, count, clients, durations, leaves: [leaf], platforms, annotations, topSenderShare },
) {
  const { event, client, total: what } = words(site);
  const { unit } = site.index;
  const who = clients ? ` on ${counted(clients, client)}` : "";
  const skewed = [...platforms, ...annotations].filter((part) => part.share - part.usual > SKEW).slice(0, 2);
  return [
    `On ${date} it accounts for ${amount(total, unit)}, ${percent(share)} of the ${what} in ${site.thread.name}, from ${counted(count, event)}${who}.`,
    durations && `A typical hang lasts ${amount(durations.median, unit)}.`,
    leaf?.label && leaf.share > MOSTLY && `${percent(leaf.share)} of it ends in ${noiseName(leaf.label)} frames.`,
    ...skewed.map(
      ({ label, share, usual }) => `${label} has ${percent(share)} of it, against a usual ${percent(usual)}.`,
    ),
    clients > 1 && topSenderShare > MOSTLY && `One ${client} had ${percent(topSenderShare)} of it.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Site} site @param {string} date @param {Detail} detail */
function dayPanel(site, date, detail) {
  const { total, event } = words(site);
  return panel(
    { title: `On ${date}` },
    h(
      "div",
      { class: "body" },
      figures([
        [capitalized(total), estimate(site, date, detail.total), `${percent(detail.share)} of thread`],
        [`${capitalized(event)}s`, number(detail.count)],
        detail.clients > 0 && [
          `${capitalized(words(site).client)}s`,
          number(detail.clients),
          `loudest ${percent(detail.topSenderShare)}`,
        ],
      ]),
    ),
  );
}

/** @param {Site} site @param {Detail} detail @param {Finding[]} findings @returns {Mark[]} */
function marksOf(site, detail, findings) {
  const fixed = bugOfFunction(site.index.bugs, detail.name)?.fixed_in;
  /** @type {Mark[]} */
  const marks = fixed ? [{ date: fixed, label: "fix", tone: "good" }] : [];
  for (const { kind, onset, recovered } of findings) {
    const tone = FINDING_TONES[kind];
    if (onset !== fixed)
      marks.push({ date: onset, label: kind === "data" ? "notice" : "onset", tone: tone === "plain" ? "dim" : tone });
    if (recovered && recovered !== fixed && kind !== "data")
      marks.push({ date: recovered, label: "over", tone: "dim" });
  }
  return marks.sort((a, b) => a.date.localeCompare(b.date));
}

/** @param {Site} site @param {Detail} detail @param {Stack[]} stacks */
function stackPanels(site, detail, stacks) {
  const place = h("div", { class: "column" });
  const { unit } = site.index;
  const rest = detail.total - sum(stacks.map(({ total }) => total));
  const leftOut = `These are the ${number(stacks.length)} heaviest stacks. Left out: ${counted(detail.signatures - stacks.length, "stack")} with ${amount(rest, unit)}, ${percent(rest / detail.total)} of the hotspot.`;

  /** @param {boolean} unfolded */
  function draw(unfolded) {
    const toggle = checkbox("Show noise and inline frames", unfolded, (checked) => {
      remember({ frames: checked ? "all" : null, zoom: null });
      draw(checked);
    });
    fill(
      place,
      panel(
        { title: "Callers", note: "the hotspot on top, and what called it below", tools: toggle },
        flameGraph(detail, stacks, unit, unfolded),
        stacks.length < detail.signatures && footnote(leftOut),
      ),
      panel(
        {
          title: "Variants",
          note: `of ${counted(stacks.length, "stack")}, innermost frame first`,
          tools: copyButton("Copy heaviest stack", () => stackText(stacks[0])),
        },
        variantsView(site, detail, stacks, unfolded),
      ),
    );
  }
  draw(param("frames") === "all");
  return place;
}
