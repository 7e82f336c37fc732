// A finding on its hotspot's page: what changed, when, and whether to believe it.

import { bugOfFunction } from "../data/bugs.js";
import { rangesAround, rangeText } from "../data/comparison.js";
import { words } from "../data/site.js";
import { addDays } from "../dates.js";
import { h } from "../dom.js";
import { amount, counted, number, percent, rate, relativeChange, signed } from "../format.js";
import { linkTo } from "../route.js";
import { findingBadge, hotspotLink } from "./labels.js";
import { figures, functionName, panel } from "./panel.js";

/** @import { Detail, Finding, Site } from "../types.js" */

/** @param {Site} site @param {Finding} finding @param {Detail} detail Of the hotspot on whose page it stands. */
export function findingPanel(site, finding, detail) {
  const { effect, onset, last_good: lastGood, moved_to: movedTo, folded } = finding;
  const { unit } = site.index;
  const tools = lastGood && diffLinks(site, finding, lastGood);
  const isOwn = finding.function === detail.name;
  return panel(
    { title: "Finding", note: findingBadge(finding), tools },
    h(
      "div",
      { class: "body" },
      !isOwn && h("p", {}, "This is part of a finding about ", hotspotLink(finding.hotspot, finding.function), "."),
      figures([
        ["Onset", onset, lastGood && `${finding.kind === "regression" ? "last good" : "last before it"} ${lastGood}`],
        finding.kind !== "moved" &&
          effect && [
            "Change",
            relativeChange(effect.before, effect.after),
            `${rate(effect.before, unit)} → ${rate(effect.after, unit)} per ${effect.per}`,
          ],
        finding.added_per_day !== 0 && [
          "A day",
          signed(finding.added_per_day, (size) => amount(size, unit)),
          finding.clients !== null && counted(finding.clients, words(site).client),
        ],
        finding.recovered !== null && ["Over since", finding.recovered],
      ]),
      h("p", {}, finding.summary),
      movedTo &&
        movedTo !== detail.name &&
        h("p", {}, h("a", { href: linkTo("hotspots", { q: movedTo }) }, "Follow it there")),
      finding.kind !== "data" && lastGood && evidence(site, finding, lastGood, detail),
      finding.added_per_day !== 0 &&
        h(
          "p",
          { class: "note" },
          "The change is of all platforms, and of the function with all that it calls. The chart is of this hotspot alone.",
        ),
      finding.kind === "improvement" &&
        !bugOfFunction(site.index.bugs, finding.function)?.verdict &&
        h(
          "p",
          { class: "note" },
          "For a verdict to paste: ",
          h("code", {}, `hang-assets verdict ${finding.hotspot} --since ${onset} --dataset ${site.index.name}`),
        ),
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

/** A creep shows only between its start and now. @param {Site} site @param {Finding} finding @param {string} lastGood */
function diffLinks(site, { pattern, onset, recovered }, lastGood) {
  const [a, b] = rangesAround(onset).map(rangeText);
  /** @param {string} label @param {string} a @param {string} b */
  const link = (label, a, b) => h("a", { href: linkTo("compare", { a, b }) }, label);
  return pattern === "creep"
    ? link("Diff its start and its end", a, rangeText(rangesAround(recovered ?? addDays(site.newest, 1))[0]))
    : [link("Diff the two days", lastGood, onset), h("span", { class: "dim" }, "·"), link("Diff the weeks", a, b)];
}

/** What else could explain it, on the two sides of the onset. @param {Site} site @param {Finding} finding @param {string} lastGood @param {Detail} detail */
function evidence(site, { onset, hotspot }, lastGood, detail) {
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
    good.pings !== null && `${number(good.pings)} → ${number(bad.pings)} ${words(site).sender}s`,
    coverage.every(Number.isFinite) && `symbol coverage ${coverage.map(percent).join(" → ")}`,
    !notices.length && "no notice about the data",
  ];
  return h(
    "p",
    { class: "note" },
    h("b", {}, "Is it real? "),
    `Across the onset: ${facts.filter(Boolean).join("; ") || "see the notice"}. `,
    detail.clients > 0 &&
      `On the day shown, no ${words(site).client} had more than ${percent(detail.topSenderShare)} of this hotspot. `,
    notices.map((notice) => h("span", { class: "warn" }, `${notice.onset}: ${notice.summary} `)),
  );
}
