// Each release, with its rate and what changed in it.

import { findingLink } from "../components/findings-table.js";
import { viewHead } from "../components/header.js";
import { findingBadge } from "../components/names.js";
import { badge, empty, footnote, panel } from "../components/panel.js";
import { pager, pageOf, table } from "../components/table.js";
import { answerAmong, publishedAnswers } from "../data/answers.js";
import { threadFindings } from "../data/findings.js";
import { recordingsIn } from "../data/sides.js";
import { scopeText, words } from "../data/site.js";
import { hangRateIn, loadSlicer } from "../data/slices.js";
import { h } from "../dom.js";
import {
  capitalized,
  effectChange,
  number,
  percent,
  perText,
  rate,
  relativeChange,
  secondsText,
  sum,
} from "../format.js";
import { LABEL, linkTo } from "../route.js";

/** @import { Slicer } from "../data/slices.js" */
/** @import { DiffAnswer, Site, View } from "../types.js" */

const TITLE = "Releases";
const RELEASE = "release";

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const [slicer, diffs] = await Promise.all([loadSlicer(site), publishedAnswers(site, "diff")]);
  const all = site.index.releases.map((release) => ({ ...release, ...measured(site, slicer, release) }));
  const seen = all.filter(({ recordings }) => recordings);
  const rows = seen.map((release, at) => ({ ...release, previous: seen[at - 1] })).reverse();
  const head = viewHead(site, TITLE, scopeText(site));
  if (!rows.length)
    return {
      title: TITLE,
      content: [head, panel({ title: TITLE }, empty(`No ${words(site).recording} here has the label release.`))],
    };
  const { unit, budget } = site.index;
  const hasHeadline = rows.some((release) => release.hang_rate);
  const findings = threadFindings(site).filter(({ kind }) => kind !== "data");

  /** @param {(typeof rows)[number]} release */
  function described({ name, last_date: date }) {
    const own = findings.filter(({ releases }) => releases?.first_bad === name);
    return [
      h("a", { href: linkTo("hotspots", { [LABEL + RELEASE]: name, date }) }, h("b", {}, name)),
      own.map((finding) =>
        h(
          "div",
          { class: "line" },
          findingLink(finding),
          findingBadge(finding),
          finding.effect && h("span", { class: "note" }, effectChange(finding.effect)),
        ),
      ),
    ];
  }
  /** @param {(typeof rows)[number]} release */
  function change({ name, rate, previous }) {
    if (!previous || rate === null || previous.rate === null) return null;
    if (hasHeadline) return relativeChange(previous.rate, rate);
    /** @type {DiffAnswer | undefined} */
    const answer = answerAmong(diffs, sidesOf(previous.name, name));
    return answer && relativeChange(answer.rates[0], answer.rates[1]);
  }
  /** @param {(typeof rows)[number]} release */
  function compareLink({ name, era, previous }) {
    if (!previous || previous.era !== era) return null;
    return h("a", { href: linkTo("compare", sidesOf(previous.name, name)) }, `with ${previous.name}`);
  }
  /** @param {(typeof rows)[number]} release */
  function rateOf({ rate: value, per }) {
    if (value === null) return null;
    if (!hasHeadline) return `${rate(value, unit, per)} per ${perText(per)}`;
    return [budget !== null && value > budget && badge("over budget", "bad"), " ", secondsText(value)];
  }
  const list = table(
    [
      { title: "Release, and what changed in it", class: "name", cell: described },
      { title: "First seen", class: "fixed", cell: (release) => release.first_date },
      { title: `${capitalized(words(site).recording)}s`, class: "num", cell: (release) => number(release.recordings) },
      {
        title: hasHeadline ? "Hung per hour" : "Rate",
        class: "num",
        hint: hasHeadline ? "In all threads" : "",
        cell: rateOf,
      },
      rows.some(({ share }) => share !== null) && {
        title: "Clients that hung",
        class: "num",
        cell: ({ share }) => percent(share),
      },
      {
        title: "Change",
        class: "num",
        hint: hasHeadline ? "In the time hung per hour" : "Against the release before, as Compare has it",
        cell: change,
      },
      { title: "Compare", class: "fixed", cell: compareLink },
    ],
    pageOf(rows),
  );
  const note = footnote(
    "A change in the whole rate may be chance. The functions that are named are findings, which last.",
    !hasHeadline && " Every rate is at the load of the first days, while Compare uses the load of its Before side.",
  );
  return { title: TITLE, content: [head, panel({ title: "Newest first" }, list, pager(rows.length), note)] };
}

/** @param {string} before @param {string} after */
function sidesOf(before, after) {
  return { a: `${RELEASE}=${before}`, b: `${RELEASE}=${after}` };
}

/** Sum a release's days, of the latest era that has it. @param {Site} site @param {Slicer} slicer @param {Site["index"]["releases"][number]} release */
function measured(site, slicer, { name, first_date: first, last_date: last, hang_rate: whole }) {
  const dates = [...site.known.keys()].filter((date) => date >= first && date <= last);
  const seen = dates.map((date) => slicer(date, [...site.labels, [RELEASE, name]])).filter(({ missing }) => !missing);
  const { era, per = "" } = seen.at(-1) ?? {};
  const recordings = sum(seen.map(recordingsIn));
  if (whole) {
    const headline = site.labels.length ? hangRateIn(seen) : whole;
    return { era, per, recordings, rate: headline.seconds_per_hour, share: headline.share_of_clients };
  }
  const slices = seen.filter((slice) => slice.era === era && !slice.unknown);
  const weights = slices.flatMap(({ sets, isChosen }) =>
    sets.filter((_, row) => isChosen[row]).map((set) => set.weights[site.thread.tag] ?? 0),
  );
  const exposure = sum(slices.map((slice) => slice.exposure));
  return {
    era,
    per,
    recordings,
    share: null,
    rate: exposure ? sum(weights) / site.index.scale / exposure : null,
  };
}
