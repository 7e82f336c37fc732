// A finding on its function's page: what changed and when, whether to believe it, and which commit did it.

import { copyButton, outsideLink } from "../../components/controls.js";
import { decisionText, findingLink, shortCommit } from "../../components/findings-table.js";
import { findingBadge, hotspotLink } from "../../components/names.js";
import { figures, functionName, panel, withCode } from "../../components/panel.js";
import { idText } from "../../data/files.js";
import { sidesAround, sideText } from "../../data/sides.js";
import { labelTexts, words } from "../../data/site.js";
import { addDays, today } from "../../dates.js";
import { h } from "../../dom.js";
import {
  amount,
  beforeAndAfter,
  capitalized,
  counted,
  effectChange,
  number,
  percent,
  perText,
  signed,
} from "../../format.js";
import { webAddress } from "../../links.js";
import { linkTo, withoutLabels } from "../../route.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Finding, Site } from "../../types.js" */

const MUTED_DAYS = 14;

/** @param {Site} site @param {Finding} finding @param {Subject} subject This is the function on whose page it stands. */
export function findingPanel(site, finding, subject) {
  const { kind, effect, onset, last_good: lastGood, moved_to: movedTo, folded, releases } = finding;
  const { unit } = site.index;
  const isOwn = finding.function_id === idText(subject.id);
  const decision = decisionText(finding);
  return panel(
    { title: "Finding", note: findingBadge(finding), tools: lastGood && diffLinks(site, finding, lastGood) },
    h(
      "div",
      { class: "body" },
      !isOwn && h("p", {}, "This is part of a finding about ", findingLink(finding), ", whose figures these are."),
      figures([
        ["Onset", onset, lastGood && `${kind === "regression" ? "last good" : "last before it"} ${lastGood}`],
        releases && ["Release", releases.first_bad, `after ${releases.last_good}`],
        kind !== "moved" &&
          effect && ["Change", effectChange(effect), `${beforeAndAfter(effect, unit)} per ${perText(effect.per)}`],
        finding.added_per_day !== 0 && [
          capitalized(words(site).period),
          signed(finding.added_per_day, (size) => amount(size, unit)),
          finding.clients !== null && counted(finding.clients, words(site).client),
        ],
        finding.recovered !== null && ["Over since", finding.recovered],
      ]),
      h("p", {}, finding.summary, decision && ` ${capitalized(decision)}.`),
      movedTo &&
        movedTo !== subject.name &&
        h("p", {}, h("a", { href: linkTo("hotspots", { q: movedTo }) }, "Follow it there")),
      blame(finding),
      kind !== "data" && lastGood && evidence(site, finding, lastGood),
      finding.added_per_day !== 0 &&
        (site.labels.length > 0 || subject.scope === "hotspot") &&
        h("p", { class: "note" }, "The change is of the function with all that it calls, under any label."),
      isOwn &&
        finding.hotspot !== finding.function_id &&
        h("p", { class: "note" }, "Its largest part is in ", hotspotLink(finding.hotspot, "this hotspot"), "."),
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
      finding.is_open && triageLines(finding),
    ),
  );
}

/** @param {Finding} finding */
function blame({ suspects, commits, owners, file, line, source_url: source }) {
  const facts = [
    suspects.length > 0 && [
      "Suspects",
      suspects.map(({ commit, summary, reason, url }) =>
        h(
          "div",
          {},
          outsideLink(webAddress(url ?? ""), h("code", {}, shortCommit(commit))),
          ` ${summary} `,
          h("div", { class: "note" }, withCode(`It ${reason}.`)),
        ),
      ),
    ],
    commits?.note && ["Commits", outsideLink(webAddress(commits.url ?? ""), commits.note)],
    owners.length > 0 && ["Owners", owners.join(", ")],
    file && ["Source", outsideLink(webAddress(source ?? ""), line ? `${file}:${line}` : file)],
  ];
  const rows = facts.map((fact) => fact && h("div", {}, h("dt", {}, fact[0]), h("dd", {}, fact[1])));
  return rows.some(Boolean) && h("dl", { class: "blame" }, rows);
}

/** Offer the settings that record a team's decision. @param {Finding} finding */
function triageLines({ id, function: name, effect }) {
  const opening = `[[triage]]\nfinding = "${id}"  # ${name.replace(/\p{Cc}/gu, " ")}\n${effect ? `rate = ${effect.after}\n` : ""}`;
  const decisions = [
    ["Tie to a bug", "bug = 123  # its number, or its address in quotes"],
    ["Accept", 'accepted = "Say why it is intended"'],
    ["Mute for two weeks", `muted_until = ${addDays(today(), MUTED_DAYS)}`],
  ];
  return h(
    "details",
    {},
    h("summary", { class: "note" }, "Take it off the open list"),
    h(
      "div",
      { class: "stacked" },
      h(
        "p",
        { class: "note" },
        "Each button copies the lines to paste into hang-assets.toml. It comes back if it grows.",
      ),
      h(
        "div",
        { class: "toolbar" },
        decisions.map(([label, line]) => copyButton(label, () => `${opening}${line}\n`)),
      ),
    ),
  );
}

/** A creep shows only between its start and now. @param {Site} site @param {Finding} finding @param {string} lastGood */
function diffLinks(site, { pattern, onset, recovered, releases }, lastGood) {
  const [a, b] = sidesAround(onset).map(sideText);
  /** @param {string} label @param {string} a @param {string} b */
  const link = (label, a, b) => h("a", { href: linkTo("compare", { ...(releases && withoutLabels()), a, b }) }, label);
  if (pattern === "creep")
    return link("Diff its start and its end", a, sideText(sidesAround(recovered ?? addDays(site.newest, 1))[0]));
  const [good, bad] = releases
    ? labelTexts([
        ["release", releases.last_good],
        ["release", releases.first_bad],
      ])
    : [lastGood, onset];
  return [
    link(`Diff the two ${releases ? "releases" : "days"}`, good, bad),
    h("span", { class: "dim" }, "·"),
    link("Diff the weeks", a, b),
  ];
}

/** Say what else could explain it, on the two sides of the onset. @param {Site} site @param {Finding} finding @param {string} lastGood */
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
    good.recordings !== null && `${number(good.recordings)} → ${number(bad.recordings)} ${words(site).recording}s`,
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
