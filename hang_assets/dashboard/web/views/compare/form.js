// The form that chooses the two sides.

import { choicesOf, select } from "../../components/controls.js";
import { parseSide, sideText } from "../../data/sides.js";
import { fill, h } from "../../dom.js";
import { go } from "../../route.js";

/** @import { Side } from "../../data/sides.js" */
/** @import { Site } from "../../types.js" */

const NAMES = ["Before", "After"];
/** Without it, a date field takes a year of six digits. */
const LAST_DATE = "9999-12-31";

/** @param {Site} site @param {Side[]} given @param {Record<string, string[]>} presets @param {string} usualDate */
export function sidesForm(site, given, presets, usualDate) {
  const sides = structuredClone(given);
  const labels = new Map(Object.entries(site.index.labels).filter(([, values]) => values.length > 1));
  const fields = NAMES.map(() => h("div", { class: "field" }));

  /** @param {number} at */
  function draw(at) {
    const { range, label } = sides[at];
    /** @param {string} key */
    function choose(key) {
      // Values are listed newest or commonest first, and that one belongs after.
      sides[at] = key ? { label: [key, labels.get(key)?.[1 - at] ?? ""] } : { range: [usualDate, usualDate] };
      draw(at);
    }
    /** @param {string[]} ends @param {number} end */
    const date = (ends, end) =>
      h("input", {
        ...{ id: `date-${at}-${end}`, type: "date", value: ends[end], max: LAST_DATE, required: true },
        "aria-label": `${NAMES[at]}, ${end ? "last" : "first"} day`,
        oninput: ({ target }) => (ends[end] = target.value),
      });
    fill(
      fields[at],
      h("b", {}, NAMES[at]),
      (labels.size > 0 || label) &&
        select(`${NAMES[at]} is`, [["", "dates"], ...choicesOf([...labels.keys()])], label?.[0] ?? "", choose),
      range
        ? h("span", { class: "date-range" }, date(range, 0), "to", date(range, 1))
        : select(`${NAMES[at]}, value`, choicesOf(labels.get(label[0]) ?? []), label[1], (value) => (label[1] = value)),
    );
  }
  function submit() {
    const [a, b] = sides.map(sideText);
    go({ a, b, page: null, zoom: null });
  }
  /** The address may be the preset's already, with the fields edited since, so they are set too. @param {string[]} texts */
  function preset(texts) {
    texts.forEach((text, at) => (sides[at] = parseSide(site, text)));
    texts.forEach((_, at) => draw(at));
    submit();
  }
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }
  NAMES.forEach((_, at) => draw(at));
  const buttons = Object.entries(presets).map(([label, texts], at) =>
    h("button", { id: `preset-${at}`, type: "button", onclick: () => preset(texts) }, label),
  );
  return h(
    "form",
    { class: "toolbar ranges", onsubmit },
    fields,
    h("button", { id: "compare", class: "primary" }, "Compare"),
    h("div", { class: "tools" }, buttons),
  );
}
