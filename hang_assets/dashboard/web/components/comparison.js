// The parts of a comparison that the Compare view and `hang-assets diff --html` both show.

import { h } from "../dom.js";
import { beforeAndAfter, effectChange, effectInterval, percent, rate, relativeChange, signed } from "../format.js";
import { badge, figures, withCode } from "./panel.js";
import { FINDING_TONES } from "./names.js";
import { table } from "./table.js";

/** @import { Child } from "../dom.js" */
/** @import { Cause, RateChange, Unit } from "../types.js" */
/** @import { Column } from "./table.js" */
/** @typedef {{unit: Unit, per: string, event: string}} Terms */

/** @param {Terms} terms */
function writers({ unit, per, event }) {
  /** @param {number} value */
  const plain = (value) => rate(value, unit, per);
  /** @param {number} value */
  const toned = (value) => h("span", { class: value > 0 ? "bad" : value < 0 && "good" }, signed(value, plain));
  // A profiler's samples are all alike, so only hangs come more often or last longer.
  return { plain, toned, hasParts: event === "hang" };
}

/** @param {Terms} terms @param {RateChange} total @param {string[]} notes There is one for each side. */
export function totalFigures(terms, total, notes) {
  const { plain, toned, hasParts } = writers(terms);
  return figures([
    ["Before", plain(total.before), notes[0]],
    ["After", plain(total.after), notes[1]],
    ["Change", toned(total.change), relativeChange(total.before, total.after)],
    hasParts && ["More hangs", signed(total.more, plain)],
    hasParts && ["Longer hangs", signed(total.longer, plain)],
  ]);
}

/** @template {RateChange} Row @param {Terms} terms @param {Row[]} rows @param {(row: Row) => Child} name @returns {(Column<Row> | false)[]} */
export function changeColumns(terms, rows, name) {
  const { plain, toned, hasParts } = writers(terms);
  const widest = rows.reduce((most, { change }) => Math.max(most, Math.abs(change)), 0) || 1;
  /** @param {Row} row */
  const bar = ({ change }) =>
    h(
      "span",
      { class: "balance", "aria-hidden": "true" },
      h("i", { class: change > 0 ? "bad" : "good", style: `width:${(50 * Math.abs(change)) / widest}%` }),
    );
  return [
    { title: "Function", class: "name", cell: name },
    {
      title: "Size",
      class: "wide",
      hint: "Of the change, up or down",
      cell: bar,
      sort: ["size", (row) => Math.abs(row.change)],
    },
    { title: "Before", class: "num", cell: (row) => plain(row.before), sort: ["before", (row) => row.before] },
    { title: "After", class: "num", cell: (row) => plain(row.after), sort: ["after", (row) => row.after] },
    {
      title: "Change",
      class: "num",
      cell: (row) => [toned(row.change), h("span", { class: "note ratio" }, relativeChange(row.before, row.after))],
      sort: ["change", (row) => row.change],
    },
    hasParts && {
      title: "More hangs",
      class: "num",
      cell: (row) => signed(row.more, plain),
      sort: ["more", (row) => row.more],
    },
    hasParts && {
      title: "Longer hangs",
      class: "num",
      cell: (row) => signed(row.longer, plain),
      sort: ["longer", (row) => row.longer],
    },
  ];
}

/** List the changes that are more than chance. @param {Unit} unit @param {Cause[]} causes @param {(cause: Cause) => Child} name */
export function causesTable(unit, causes, name) {
  /** @param {Cause} cause */
  const described = (cause) => [
    h("div", { class: "line" }, name(cause), badge(cause.kind, FINDING_TONES[cause.kind])),
    cause.moved_to && h("div", { class: "note" }, `to ${cause.moved_to}`),
    cause.suspects
      ?.slice(0, 1)
      .map(({ commit, summary, reason }) =>
        h("div", { class: "note" }, `Suspect ${commit.slice(0, 10)} (${summary}) `, withCode(`${reason}.`)),
      ),
  ];
  return table(
    [
      { title: "Function", class: "name", cell: described },
      {
        title: "Rate",
        class: "num",
        cell: ({ effect }) => effect && beforeAndAfter(effect, unit),
      },
      { title: "Change", class: "num", cell: ({ effect }) => effect && h("b", {}, effectChange(effect)) },
      { title: "99% interval", class: "num", cell: ({ effect }) => effect && effectInterval(effect) },
      { title: "Of the total", class: "num", cell: ({ share }) => signed(share, percent) },
    ],
    causes,
  );
}
