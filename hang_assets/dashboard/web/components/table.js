// A table of rows, which may be sorted and paged through the URL.

import { h } from "../dom.js";
import { number } from "../format.js";
import { go, param } from "../route.js";
import { button } from "./controls.js";

/** @import { Child } from "../dom.js" */

const PAGE_ROWS = 50;
const FEW_COLUMNS = 5;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {string} [class] `name` takes the spare width, `num` aligns right, and `wide` marks a picture that a narrow window hides.
 * @property {string} [hint]
 * @property {[key: string, value: (row: Row) => number | null]} [sort]
 */

/** @template Row @param {(Column<Row> | false)[]} wanted @param {Row[]} rows @param {string} order */
export function table(wanted, rows, order = "") {
  const columns = wanted.filter((column) => column !== false);
  return h(
    "table",
    { class: columns.length > FEW_COLUMNS && "many" },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map((column) => heading(column, order)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          {},
          columns.map((column) => h("td", { class: column.class, "data-title": column.title }, column.cell(row))),
        ),
      ),
    ),
  );
}

/**
 * Put the largest first, or the smallest where the key in `order` has a minus before it. Unknown values come last.
 * @template Row @param {(Column<Row> | false)[]} columns @param {Row[]} rows @param {string} order
 */
export function sorted(columns, rows, order) {
  const sorts = columns.flatMap((column) => (column && column.sort ? [column.sort] : []));
  const [, value] = sorts.find(([key]) => key === order.replace(/^-/, "")) ?? sorts[0];
  const sign = order.startsWith("-") ? -1 : 1;
  const keyed = rows.map((row) => ({ row, key: sign * (value(row) ?? -sign * Number.MAX_VALUE) }));
  return keyed.sort((a, b) => b.key - a.key).map(({ row }) => row);
}

/** Give the rows of the page that the URL names. @template Row @param {Row[]} rows */
export function pageOf(rows) {
  const first = (pageNumber(rows.length) - 1) * PAGE_ROWS;
  return rows.slice(first, first + PAGE_ROWS);
}

/** @param {number} rows */
export function pager(rows) {
  const page = pageNumber(rows);
  /** @param {string} label @param {number} to */
  function turn(label, to) {
    const exists = to >= 1 && (to - 1) * PAGE_ROWS < rows;
    return button({ id: `page-${label}` }, label, exists, () => exists && go({ page: to > 1 ? String(to) : null }));
  }
  const place = `${number((page - 1) * PAGE_ROWS + 1)}–${number(Math.min(page * PAGE_ROWS, rows))} of ${number(rows)}`;
  return (
    rows > PAGE_ROWS &&
    h("nav", { class: "pager", "aria-label": "Pages" }, turn("Previous", page - 1), place, turn("Next", page + 1))
  );
}

/** @param {number} rows */
function pageNumber(rows) {
  return Math.max(1, Math.min(Math.ceil(rows / PAGE_ROWS), parseInt(param("page")) || 1));
}

/** @template Row @param {Column<Row>} column @param {string} order */
function heading({ title, sort, hint, class: className }, order) {
  const attributes = { class: `${className ?? ""} ${sort ? "sorts" : ""}`, title: hint, scope: "col" };
  if (!sort) return h("th", attributes, title);
  const [key] = sort;
  const onclick = () => go({ sort: order === key ? `-${key}` : key, page: null });
  const direction = order === key ? "descending" : order === `-${key}` && "ascending";
  return h("th", { ...attributes, "aria-sort": direction }, h("button", { id: `sort-${key}`, onclick }, title));
}
