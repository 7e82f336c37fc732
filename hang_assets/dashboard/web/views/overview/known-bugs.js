// The known bugs, each with what became of its fix.

import { h } from "../../dom.js";
import { effectChange } from "../../format.js";
import { linkTo, withoutLabels } from "../../route.js";
import { copyButton } from "../../components/controls.js";
import { bugBadge, bugLink, tagFault } from "../../components/names.js";
import { panel } from "../../components/panel.js";
import { table } from "../../components/table.js";

/** @import { Column } from "../../components/table.js" */
/** @import { Bug, Site } from "../../types.js" */

const MOST_BUGS = 6;

/** Those that need a look come first: the latest fixes, and then dead tags. @param {Site} site */
export function knownBugsPanel(site) {
  const bugs = site.index.bugs.toSorted(
    (a, b) => (b.fixed_in ?? "").localeCompare(a.fixed_in ?? "") || b.dead_tags.length - a.dead_tags.length,
  );
  /** @param {Bug} bug */
  function name(bug) {
    const { seen, fixed_in: fixed } = bug;
    const href = seen && linkTo("hotspots", { ...withoutLabels(), bug: bug.id, date: seen.date, thread: seen.thread });
    const fault = tagFault(bug);
    return [
      h(
        "div",
        { class: "line" },
        h("b", {}, bugLink(site, bug)),
        h("span", { class: "note", title: bug.summary }, bug.summary),
      ),
      h(
        "div",
        { class: "note" },
        href && h("a", { href }, fixed && seen.date < fixed ? "Its hotspots before the fix" : "Its hotspots"),
        href && fault && " · ",
        fault,
      ),
    ];
  }
  /** @type {Column<Bug>[]} */
  const columns = [
    { title: "Bug", class: "name", cell: name },
    { title: "Verdict", cell: (bug) => h("span", { title: bug.verdict?.text }, bugBadge(bug)) },
    { title: "Fixed in", class: "fixed", cell: (bug) => bug.fixed_in },
    {
      title: "Change",
      class: "num fixed",
      cell: ({ verdict }) => verdict?.effect && effectChange(verdict.effect),
    },
    {
      title: "To paste",
      class: "num",
      cell: ({ verdict }) => verdict && copyButton("Copy verdict", () => verdict.text),
    },
  ];
  return (
    bugs.length > 0 &&
    panel(
      { title: "Known bugs" },
      table(columns, bugs.slice(0, MOST_BUGS)),
      bugs.length > MOST_BUGS &&
        h(
          "details",
          {},
          h("summary", { class: "footnote" }, `${bugs.length - MOST_BUGS} more`),
          table(columns, bugs.slice(MOST_BUGS)),
        ),
    )
  );
}
