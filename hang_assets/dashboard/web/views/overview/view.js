// The morning check: what got slower, what got better, and whether the data can be believed.

import { findingsTable } from "../../components/findings-table.js";
import { viewHead } from "../../components/header.js";
import { empty, footnote, panel } from "../../components/panel.js";
import { hasReturned, threadFindings } from "../../data/findings.js";
import { scopeText, words } from "../../data/site.js";
import { addDays } from "../../dates.js";
import { h } from "../../dom.js";
import { amount, counted, sum } from "../../format.js";
import { linkTo } from "../../route.js";
import { healthPanel } from "./health.js";
import { heaviestPanel, loadHeaviest } from "./heaviest.js";
import { knownBugsPanel } from "./known-bugs.js";

/** @import { Finding, Site, View } from "../../types.js" */

const TITLE = "Overview";
const RECENT_DAYS = 42;

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const { shown_day: date, days_until_findings: wait, unit } = site.index;
  if (!date) {
    const text = `No day of ${site.index.name} has been built. See hang-assets status.`;
    return {
      title: TITLE,
      content: [
        h("h1", {}, "Nothing to show yet"),
        h("div", { class: "split" }, panel({ title: TITLE }, empty(text)), healthPanel(site)),
      ],
    };
  }
  const heaviest = await loadHeaviest(site, date);
  const headline = site.known.get(date)?.hang_rate && (await (await import("./headline.js")).headlinePanel(site, date));
  const findings = threadFindings(site).filter(({ kind }) => kind !== "data");
  const open = findings.filter((finding) => finding.is_open).sort((a, b) => b.added_per_day - a.added_per_day);
  const decided = findings.filter((finding) => finding.kind === "regression" && !finding.recovered && !finding.is_open);
  const recent = findings.filter(({ recovered, onset }) => (recovered ?? onset) > addDays(site.newest, -RECENT_DAYS));
  const fixes = recent.filter((finding) => isFix(finding) && !hasReturned(site, finding));
  const moved = recent.filter(({ kind }) => kind === "moved");

  const added = amount(sum(open.map((finding) => finding.added_per_day)), unit);
  const [calmTitle, calmText] = wait
    ? ["Too early to tell what got slower", `It takes ${counted(wait, "more build date")} like the newest.`]
    : [
        `No open regression in ${scopeText(site)}`,
        `Nothing has risen for good in ${counted(site.known.size, "day")} of history.`,
      ];
  const totals =
    heaviest.missing ?? `${date} · ${amount(heaviest.total, unit)} in ${counted(heaviest.count, words(site).event)}`;
  const content = [
    viewHead(
      site,
      open.length ? `${counted(open.length, "open regression")}, adding ${added} ${words(site).period}` : calmTitle,
      `${scopeText(site)} · ${totals}`,
    ),
    h(
      "div",
      { class: "split" },
      h(
        "div",
        { class: "column" },
        headline,
        panel(
          { title: "Open regressions", note: `by added ${words(site).total}` },
          open.length ? findingsTable(site, open) : empty(calmText),
          site.labels.length > 0 &&
            footnote("Findings that concentrate under other labels are left out. The rest keep their whole figures."),
          otherThreads(site),
        ),
        panel(
          { title: "Recent fixes" },
          fixes.length ? findingsTable(site, fixes) : empty(`None in the last ${RECENT_DAYS} days.`),
        ),
        decided.length > 0 &&
          panel({ title: "Decided", note: "filed, accepted or muted" }, findingsTable(site, decided)),
        knownBugsPanel(site),
        moved.length > 0 &&
          panel({ title: "Moved", note: "renamed, or charged to another function" }, findingsTable(site, moved)),
        heaviestPanel(site, date, heaviest),
      ),
      healthPanel(site),
    ),
  ];
  return { title: TITLE, content };
}

/** @param {Finding} finding */
function isFix({ kind, recovered, lapsed }) {
  return kind === "regression" ? Boolean(recovered) && !lapsed : kind === "improvement" && !recovered;
}

/** A calm main thread must not hide the others. @param {Site} site */
function otherThreads({ index, thread }) {
  const links = index.threads.flatMap(({ name, tag }) => {
    const open = index.findings.filter((finding) => finding.thread === name && finding.is_open);
    return open.length && name !== thread.name
      ? [" ", h("a", { href: linkTo("overview", { thread: tag }) }, `${open.length} in ${name}`)]
      : [];
  });
  return links.length > 0 && footnote("Also open:", links);
}
