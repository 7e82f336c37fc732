import { h } from "../dom.js";
import { go } from "../route.js";
import { select } from "./controls.js";
import { badge } from "./panel.js";

/** @import { Site } from "../types.js" */

/** Steps between the known build dates. The newest is left out of the URL, so that a link to it stays the newest. @param {Site} site @param {string} date */
export function dateStepper(site, date) {
  const dates = [...site.known.keys()];
  /** @param {string} to */
  const show = (to) => go({ date: to === site.newest ? null : to, page: null });
  /** @param {string} label @param {string} sign @param {string} key @param {string | undefined} to */
  const step = (label, sign, key, to) =>
    h(
      "button",
      {
        id: `step-${label}`,
        "aria-label": `${label} day`,
        title: `${label} day: ${key}`,
        "aria-keyshortcuts": key,
        disabled: !to,
        onclick: () => to && show(to),
      },
      sign,
    );
  return [
    site.known.get(date)?.provisional && badge("provisional", "warn"),
    h(
      "div",
      { class: "segments" },
      step(
        "Previous",
        "‹",
        "[",
        dates.findLast((other) => other < date),
      ),
      select(
        "Build date",
        dates.toReversed().map((other) => [other, other]),
        date,
        show,
      ),
      step(
        "Next",
        "›",
        "]",
        dates.find((other) => other > date),
      ),
    ),
  ];
}
