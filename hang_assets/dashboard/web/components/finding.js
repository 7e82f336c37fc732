// A finding on its hotspot's page: what changed, when, and whether to believe it.

import { rangesAround, rangeText } from "../data/comparison.js";
import { addDays } from "../dates.js";
import { h } from "../dom.js";
import { amount, counted, number, percent, rate, relativeChange, signed } from "../format.js";
import { linkTo } from "../route.js";
import { findingBadge } from "./labels.js";
import { figures, functionName, panel } from "./panel.js";

/** @import { Finding, Site } from "../types.js" */

/** @param {Site} site @param {Finding} finding */
export function findingPanel(site, finding) {
  const { effect, onset, last_good: lastGood, folded } = finding;
  const { unit } = site.index;
  const [a, b] = rangesAround(onset).map(rangeText);
  const tools = [
    lastGood && h("a", { href: linkTo("compare", { a: lastGood, b: onset }) }, "Diff the two days"),
    lastGood && h("span", { class: "dim" }, "·"),
    lastGood && h("a", { href: linkTo("compare", { a, b }) }, "Diff the weeks"),
  ];
  const interval = effect?.high
    ? `, 99% interval ${relativeChange(1, effect.low)} to ${relativeChange(1, effect.high)}`
    : "";
  return panel(
    { title: "Finding", note: findingBadge(finding), tools },
    h(
      "div",
      { class: "body" },
      figures([
        ["Onset", onset, lastGood && `last good ${lastGood}`],
        effect && [
          "Change",
          relativeChange(effect.before, effect.after),
          `${rate(effect.before, unit)} → ${rate(effect.after, unit)} per ${effect.per}${interval}`,
        ],
        finding.added_per_day !== 0 && [
          "A day",
          signed(finding.added_per_day, (size) => amount(size, unit)),
          finding.clients !== null && counted(finding.clients, "client"),
        ],
        finding.recovered !== null && ["Over since", finding.recovered],
      ]),
      h("p", {}, finding.summary),
      finding.kind !== "data" && lastGood && evidence(site, finding, lastGood),
      folded.length > 0 &&
        h(
          "details",
          {},
          h("summary", { class: "note" }, `${counted(folded.length, "other hotspot")} changed with it`),
          h(
            "ul",
            {},
            folded.map((name) =>
              h("li", {}, h("a", { href: linkTo("hotspots", { q: name, date: onset }) }, functionName(name))),
            ),
          ),
        ),
    ),
  );
}

/** What else could explain it, on the two sides of the onset. @param {Site} site @param {Finding} finding @param {string} lastGood */
function evidence(site, { onset, hotspot }, lastGood) {
  const [good, bad] = [site.known.get(lastGood), site.known.get(onset)];
  if (!good || !bad) return null;
  const coverage = [good, bad].map((day) => Math.min(...Object.values(day.symbol_coverage)));
  const notices = site.index.findings.filter(
    (other) =>
      other.kind === "data" &&
      other.onset >= lastGood &&
      other.onset <= addDays(onset, 1) &&
      [hotspot, ""].includes(other.hotspot),
  );
  const facts = [
    good.pings !== null && `volume ${number(good.pings)} → ${number(bad.pings)}`,
    coverage.every(Number.isFinite) && `symbol coverage ${coverage.map(percent).join(" → ")}`,
    !notices.length && "no notice about the data",
  ];
  return h(
    "p",
    { class: "note" },
    h("b", {}, "Is it real? "),
    `Across the onset: ${facts.filter(Boolean).join("; ") || "see the notice"}. `,
    notices.map((notice) => h("span", { class: "warn" }, `${notice.onset}: ${notice.summary} `)),
  );
}
