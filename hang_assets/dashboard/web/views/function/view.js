// One function: its history, and one day of it in full. As a `hotspot`, only its own stacks are counted.

import { outsideLink, segments } from "../../components/controls.js";
import { viewHead } from "../../components/header.js";
import { estimate, noiseName } from "../../components/names.js";
import { figures, functionName, panel, warning } from "../../components/panel.js";
import { dateStepper } from "../../components/stepper.js";
import { publishedAnswers } from "../../data/answers.js";
import { idText, parseId, PageError } from "../../data/files.js";
import { concerns, threadFindings } from "../../data/findings.js";
import { loadHistory } from "../../data/history.js";
import { chosenDate, scopeText, words } from "../../data/site.js";
import { isKnown, loadSlicer } from "../../data/slices.js";
import { loadStacks, loadSubject } from "../../data/stacks/subject.js";
import { h } from "../../dom.js";
import { amount, capitalized, counted, number, percent } from "../../format.js";
import { sourceAddress, webAddress } from "../../links.js";
import { currentRoute, linkWith, param, withoutLabels } from "../../route.js";
import { bugPanel, taggedTotals } from "./bug.js";
import { stackPanels } from "./calls.js";
import { durationsPanel } from "./durations.js";
import { findingPanel } from "./finding.js";
import { historyPanel, marksOf } from "./history.js";
import { sharePanels } from "./shares.js";
import { verdictPanel } from "./verdict.js";

/** @import { History } from "../../data/history.js" */
/** @import { Slicer } from "../../data/slices.js" */
/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Finding, Scope, Site, Slice, View } from "../../types.js" */

const SKEW = 0.15;
const MOSTLY = 0.5;

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const id = parseId(param("id"));
  if (id === null) throw new PageError(`“${param("id")}” is not a function's id, which is 12 hexadecimal digits.`);
  const wanted = chosenDate(site);
  // The day is nearly always the one that is shown, and its files are the largest. A failure here is met again below.
  const likelyDay = site.thread.days[wanted];
  if (likelyDay) void Promise.allSettled([loadStacks(likelyDay)]);
  const [slicer, verdicts] = await Promise.all([loadSlicer(site), publishedAnswers(site, "verdict")]);
  const { history, wasEverSeen } = await loadHistory(site, slicer, id);
  if (!wasEverSeen) throw new PageError(`Function ${idText(id)} has never been seen in ${site.thread.name}.`);
  const hasOwnStacks = [...history.values()].some(({ hotspot }) => hotspot.count || hotspot.total);
  const scope = currentRoute().view === "hotspot" && hasOwnStacks ? "hotspot" : "function";
  const date = shownDate(slicer, history, scope, wanted);
  const day = site.thread.days[date];
  if (!day) {
    const anywhere = h("a", { href: linkWith(withoutLabels()) }, "Show it under any label.");
    const absence = warning(`It has never been seen in ${scopeText(site)}. `, anywhere);
    return { title: idText(id), content: [viewHead(site, `Function ${idText(id)}`, scopeText(site)), absence] };
  }
  const slice = slicer(date);
  const subject = await loadSubject(site, day, slice, id, scope);
  const clients = (site.known.get(date)?.basis.has_clients && history.get(date)?.[scope].clients) || null;
  const findings = threadFindings(site).filter((finding) => concerns(finding, id, subject.name));
  const tagged = taggedTotals(site, subject);
  const summary = summaryOf(site, slice, subject, clients);
  const marks = marksOf(
    site,
    id,
    tagged.map(([bug]) => bug),
    findings,
  );
  const content = [
    h(
      "div",
      { class: "function-head" },
      head(site, wanted, subject, hasOwnStacks, findings),
      date !== wanted && absence(slicer(wanted), date),
      slice.unknown && warning(slice.unknown),
      h("p", { class: "dim" }, summary),
    ),
    h(
      "div",
      { class: "split even" },
      h(
        "div",
        { class: "column" },
        findings.map((finding) => findingPanel(site, finding, subject)),
        historyPanel(site, slicer, history, { scope, date: site.known.has(wanted) ? wanted : date, marks }),
      ),
      h(
        "div",
        { class: "column" },
        dayPanel(site, subject, history, clients),
        verdictPanel(site, subject, verdicts),
        bugPanel({ site, subject, summary, findings, wanted }, tagged),
      ),
    ),
    h("div", { class: "row" }, words(site).event === "hang" && durationsPanel(site, subject), sharePanels(subject)),
    stackPanels(site, subject),
  ];
  return { title: subject.name, pinned: { date: wanted }, content };
}

/** A link outlives its function, so a day without it shows the nearest known day that had it. @param {Slicer} slicer @param {History} history @param {Scope} scope @param {string} wanted */
function shownDate(slicer, history, scope, wanted) {
  const seen = [...history].filter(([, sums]) => sums[scope].count || sums[scope].total).map(([date]) => date);
  const known = seen.filter((date) => isKnown(slicer(date)));
  const dates = known.length ? known : seen;
  return dates.findLast((date) => date <= wanted) ?? dates[0];
}

/** @param {Slice} wanted @param {string} shown */
function absence({ date, missing, unknown }, shown) {
  if (unknown) return warning(h("b", {}, `Unknown on ${date}. `), `${unknown} The details are of ${shown}.`);
  const when = `${shown}, when it was ${shown < date ? "last" : "first"} seen`;
  return h("p", {}, h("b", {}, missing ?? `Not seen on ${date}.`), ` The details are of ${when}.`);
}

/** @param {Site} site @param {string} date @param {Subject} subject @param {boolean} hasOwnStacks @param {Finding[]} findings */
function head(site, date, subject, hasOwnStacks, findings) {
  const { id, name, lib, scope } = subject;
  // A finding knows the line on which its function is defined, and a stack only a line that was running.
  const found = findings.find((own) => own.function_id === idText(id) && own.file && own.line);
  const [file, line] = [found?.file ?? subject.file, found?.line ?? subject.line];
  const source =
    webAddress(found?.source_url ?? "") ?? sourceAddress(site.index.links.source, { ...subject, file, line });
  const place = file && (line ? `${file}:${line}` : file);
  const note = [
    [lib, idText(id)].filter(Boolean).join(" · "),
    (place || source) && [" · ", outsideLink(source, place || "Search the source")],
  ];
  /** @param {string} chosen */
  const show = (chosen) => (location.hash = linkWith({ zoom: null, variants: null, measure: null }, chosen));
  const scopes = segments(
    "Counted",
    [
      ["function", "With its callees"],
      ["hotspot", "Own stacks"],
    ],
    scope,
    show,
  );
  return viewHead(site, functionName(name), note, hasOwnStacks && scopes, dateStepper(site, date));
}

/** @param {Site} site @param {Slice} slice @param {Subject} subject @param {number | null} clients */
function summaryOf(
  site,
  slice,
  { scope, date, total, share, count, leaves: [leaf], labels, annotations, topSenderShare },
  clients,
) {
  const { event, client, total: what } = words(site);
  const it = scope === "function" ? "with all that it calls, it accounts" : "its own stacks account";
  const who = clients ? ` on ${counted(clients, client)}` : "";
  const byLabel = labels.flatMap(({ key, shares }) =>
    shares.filter(({ label }) => label).map((own) => ({ ...own, label: `${key}=${own.label}` })),
  );
  // Where one platform's functions are unknown, the others would seem to have more than their share.
  const skewed = slice.unknown
    ? []
    : [...byLabel, ...annotations].filter((part) => part.share - part.usual > SKEW).slice(0, 2);
  return [
    `On ${date} ${it} for ${amount(total, site.index.unit)}, ${percent(share)} of the ${what} in ${scopeText(site)}, from ${counted(count, event)}${who}.`,
    leaf?.label && leaf.share > MOSTLY && `${percent(leaf.share)} of it ends in ${noiseName(leaf.label)} frames.`,
    ...skewed.map(
      ({ label, share, usual }) => `${label} has ${percent(share)} of it, against a usual ${percent(usual)}.`,
    ),
    Number(clients) > 1 && Number(topSenderShare) > MOSTLY && `One ${client} had ${percent(topSenderShare)} of it.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Site} site @param {Subject} subject @param {History} history @param {number | null} clients */
function dayPanel(site, { scope, date, total, share, count, topSenderShare }, history, clients) {
  const names = words(site);
  const other = history.get(date)?.[scope === "function" ? "hotspot" : "function"].total ?? 0;
  const items = figures([
    [capitalized(names.total), estimate(site, date, total), `${percent(share)} of thread`],
    [`${capitalized(names.event)}s`, number(count)],
    clients !== null && [
      `${capitalized(names.client)}s`,
      number(clients),
      topSenderShare !== null && `loudest ${percent(topSenderShare)}`,
    ],
    other !== total && [scope === "function" ? "Own stacks" : "With its callees", estimate(site, date, other)],
  ]);
  return panel({ title: `On ${date}` }, h("div", { class: "body" }, items));
}
