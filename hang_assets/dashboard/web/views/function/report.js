// The draft of a bug about a function.

import { shortCommit } from "../../components/findings-table.js";
import { idText } from "../../data/files.js";
import { words } from "../../data/site.js";
import { stackText } from "../../data/stacks/subject.js";
import { capitalized } from "../../format.js";
import { fromTemplate } from "../../links.js";
import { linkWith } from "../../route.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Finding, Site } from "../../types.js" */
/** @typedef {{site: Site, subject: Subject, summary: string, findings: Finding[], wanted: string}} Report */

const MOST_FRAMES = 25;
const LONGEST_TITLE = 250;
/** Servers commonly refuse a request line of more than 8 KB. */
const LONGEST_ADDRESS = 7500;
const USUAL_COMPONENT = { product: "Core", component: "Performance: General" };

/** Give the tracker's address, with as much of the stack as fits. @param {Report} report @param {string} tag */
export function newBugAddress(report, tag) {
  for (let frames = MOST_FRAMES; ; frames--) {
    const address = fromTemplate(report.site.index.links.new_bug, {
      ...(regressionOf(report)?.component ?? USUAL_COMPONENT),
      summary: titleOf(report),
      tag: tag && `[bhr:${tag}]`,
      description: description(report, [], frames),
    });
    if (!address || address.length <= LONGEST_ADDRESS || !frames) return address;
  }
}

/** Give the whole draft, for a tracker that has no link. @param {Report} report @param {string} tag */
export function reportText(report, tag) {
  return description(report, [titleOf(report), tag && `[bhr:${tag}]`], Infinity);
}

/** A finding about a caller has the caller's figures, so it is no part of this function's bug. @param {Report} report */
function regressionOf({ findings, subject }) {
  return findings.find((own) => own.kind === "regression" && !own.recovered && own.function_id === idText(subject.id));
}

/** @param {Report} report */
function titleOf(report) {
  const { event, total } = words(report.site);
  const what = `${capitalized(event === "hang" ? event : total)}${regressionOf(report) ? " regression" : ""}`;
  return `${what} in ${report.subject.name}`.slice(0, LONGEST_TITLE).toWellFormed();
}

/** Names stand in a fenced block, where a tracker's Markdown leaves them as text. @param {Report} report @param {string[]} opening @param {number} frames */
function description(report, opening, frames) {
  const { site, subject, summary, wanted } = report;
  const regression = regressionOf(report);
  const lines = [
    subject.name,
    subject.file && `${subject.file}${subject.line ? `:${subject.line}` : ""}`,
    summary,
    regression?.summary,
    regression && `First bad build date ${regression.onset}; last good ${regression.last_good ?? "unknown"}.`,
    ...(regression?.suspects ?? []).map(
      ({ commit, summary, reason }) => `Suspect ${shortCommit(commit)} (${summary}) ${reason}.`,
    ),
  ];
  const blocks = [
    opening.filter(Boolean).join("\n"),
    lines.filter(Boolean).join("\n"),
    subject.heaviest.frames.length && `Heaviest stack, innermost first:\n${stackText(subject.heaviest, frames)}`,
  ];
  const body = blocks.filter(Boolean).join("\n\n");
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const permalink = linkWith({ date: wanted, dataset: site.index.name, thread: site.thread.tag });
  return `${fence}\n${body}\n${fence}\n\n${new URL(permalink, location.href)}`;
}
