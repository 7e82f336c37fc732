// Findings as rows, each of which leads to the function that it names.

import { bugOfFunction } from "../data/bugs.js";
import { labelTexts, words } from "../data/site.js";
import { addDays } from "../dates.js";
import { h } from "../dom.js";
import { amount, capitalized, counted, effectChange, effectInterval, signed } from "../format.js";
import { LABEL } from "../route.js";
import { sparkline } from "./charts/lines.js";
import { bugName, FINDING_TONES, functionLink } from "./names.js";
import { badge } from "./panel.js";
import { table } from "./table.js";

/** @import { Finding, Site } from "../types.js" */

const FRESH_DAYS = 3;
const COMMIT_DIGITS = 10;

/** @type {Record<string, string | undefined>} */
const PATTERNS = {
  step: "step",
  creep: "slow creep",
  duration: "change in duration",
  new: "new",
  gone: "gone",
  returned: "returned after a fix",
};

/** @param {string} commit */
export function shortCommit(commit) {
  return commit.slice(0, COMMIT_DIGITS);
}

/** Link to the function that a finding names, under the labels in which it concentrates. @param {Finding} finding */
export function findingLink({ function_id: id, function: name, labels }) {
  return functionLink(id, name, Object.fromEntries(Object.entries(labels).map(([key, value]) => [LABEL + key, value])));
}

/** Say what the team decided of a regression. @param {Finding} finding */
export function decisionText({ triage }) {
  if (!triage) return null;
  const texts = {
    bug: `filed as ${bugName({ id: triage.bug ?? "" })}`,
    accepted: `accepted: ${triage.reason}`,
    muted: `muted until ${triage.until}`,
  };
  return `${texts[triage.state]}${triage.outgrown ? ", and grown since" : ""}`;
}

/** @param {Site} site @param {Finding[]} findings */
export function findingsTable(site, findings) {
  /** @param {Finding} finding */
  function name(finding) {
    const { labels, annotation, folded, moved_to: movedTo, recovered, releases, suspects, owners } = finding;
    const bug =
      site.index.bugs.find(({ id }) => id === finding.bug) ?? bugOfFunction(site.index.bugs, finding.function);
    const isFresh = finding.is_open && finding.raised > addDays(site.newest, -FRESH_DAYS);
    const facts = [
      recovered ? `recovered on ${recovered}` : PATTERNS[finding.pattern],
      releases && `in ${releases.first_bad}`,
      movedTo && `to ${movedTo}`,
      annotation && `with ${annotation}`,
      finding.clients && `${counted(finding.clients, words(site).client)} a day`,
      folded.length && `with ${counted(folded.length, "other hotspot")}`,
      suspects.length && `suspect ${shortCommit(suspects[0].commit)}`,
      owners.join(" "),
      decisionText(finding),
    ];
    return [
      h(
        "div",
        { class: "line" },
        findingLink(finding),
        isFresh && badge("just raised", "bad"),
        labelTexts(Object.entries(labels)).map((label) => badge(label)),
        bug && badge(bugName(bug)),
      ),
      h("div", { class: "note", title: finding.summary }, facts.filter(Boolean).join(" · ")),
    ];
  }
  /** @param {Finding} finding */
  function trend({ trend, kind, recovered, onset }) {
    const date = recovered ?? onset;
    const mark = site.index.trend_dates.indexOf(date);
    return sparkline(trend, `Daily rate, changing on ${date}`, {
      mark,
      tone: recovered ? "good" : FINDING_TONES[kind],
    });
  }
  /** @param {Finding} finding */
  function added({ added_per_day: added, recovered, kind }) {
    if (!added) return h("span", { class: "note" }, "no change");
    const text = signed(added, (size) => amount(size, site.index.unit));
    return recovered ? h("span", { class: "note" }, `was ${text}`) : h("b", { class: FINDING_TONES[kind] }, text);
  }
  /** @param {Finding} finding */
  const change = ({ kind, effect }) =>
    kind !== "moved" && effect && [effectChange(effect), h("div", { class: "note" }, effectInterval(effect))];
  return table(
    [
      { title: "Function", class: "name", cell: name },
      { title: "Rate", class: "wide", cell: trend },
      { title: "Onset", class: "fixed", cell: ({ onset }) => onset },
      { title: "Change", class: "num fixed", hint: "With its 99% interval", cell: change },
      { title: capitalized(words(site).period), class: "num fixed", cell: added },
    ],
    findings,
  );
}
