// The known bugs, each with what became of its fix.

import { h } from "../dom.js";
import { relativeChange } from "../format.js";
import { linkTo } from "../route.js";
import { copyButton } from "./controls.js";
import { bugBadge, bugLink, deadTags } from "./labels.js";
import { panel } from "./panel.js";
import { table } from "./table.js";

/** @import { Column } from "./table.js" */
/** @import { Bug, Site } from "../types.js" */

const MOST_BUGS = 6;

/** Those that need a look come first: the latest fixes, and then dead tags. @param {Site} site */
export function knownBugsPanel(site) {
  const bugs = site.index.bugs.toSorted(
    (a, b) => (b.fixed_in ?? "").localeCompare(a.fixed_in ?? "") || b.dead_tags.length - a.dead_tags.length,
  );
  /** @param {Bug} bug */
  function name(bug) {
    const date = [...site.known.keys()].findLast((date) => date < (bug.fixed_in ?? ""));
    const href = linkTo("hotspots", { bug: bug.id, date });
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
        h("a", { href }, date ? "Its hotspots before the fix" : "Its hotspots"),
        bug.dead_tags.length > 0 && " · ",
        deadTags(bug),
      ),
    ];
  }
  /** @type {Column<Bug>[]} */
  const columns = [
    { title: "Bug", class: "name", cell: name },
    { title: "Verdict", cell: (bug) => h("span", { title: bug.verdict?.text }, bugBadge(bug)) },
    { title: "Fixed in", class: "fixed wide", cell: (bug) => bug.fixed_in },
    {
      title: "Change",
      class: "num fixed wide",
      cell: ({ verdict }) => verdict?.effect && relativeChange(verdict.effect.before, verdict.effect.after),
    },
    { title: "", class: "num wide", cell: ({ verdict }) => verdict && copyButton("Copy verdict", () => verdict.text) },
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
