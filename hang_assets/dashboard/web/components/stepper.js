import { parseDate } from "../dates.js";
import { h } from "../dom.js";
import { go, param } from "../route.js";
import { button, select } from "./controls.js";
import { badge } from "./panel.js";

/** @import { Site } from "../types.js" */

/** Step between the known build dates. @param {Site} site @param {string} date */
export function dateStepper(site, date) {
  const dates = [...site.known.keys()];
  /** @param {string | undefined} to */
  const show = (to) => to && go({ date: to, page: null });
  /** @param {string} label @param {string} sign @param {string} key @param {(from: string) => string | undefined} next */
  const step = (label, sign, key, next) =>
    button(
      { id: `step-${label}`, "aria-label": `${label} day`, title: `${label} day: ${key}`, "aria-keyshortcuts": key },
      sign,
      Boolean(next(date)),
      // The last press may still be loading, and then the URL is ahead of the view.
      () => show(next(parseDate(param("date")) ?? date)),
    );
  return [
    site.known.get(date)?.provisional && badge("provisional", "warn"),
    h(
      "div",
      { class: "segments" },
      step("Previous", "‹", "[", (from) => dates.findLast((other) => other < from)),
      select(
        "Build date",
        dates.toReversed().map((other) => [other, other]),
        date,
        show,
      ),
      step("Next", "›", "]", (from) => dates.find((other) => other > from)),
    ),
  ];
}
