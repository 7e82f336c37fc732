// How much an application that reports its quiet time hangs in an hour, against its budget.

import { timeline, timelineDates } from "../../components/charts/timeline.js";
import { badge, figures, panel } from "../../components/panel.js";
import { hangRateIn, loadSlicer } from "../../data/slices.js";
import { h } from "../../dom.js";
import { level, number, percent, secondsText } from "../../format.js";
import { linkTo } from "../../route.js";

/** @import { Site } from "../../types.js" */

/** @param {Site} site @param {string} date */
export async function headlinePanel(site, date) {
  const { budget } = site.index;
  const slicer = site.labels.length > 0 && (await loadSlicer(site));
  /** @param {string} day */
  const rateOn = (day) => (slicer ? hangRateIn([slicer(day)]) : site.known.get(day)?.hang_rate);
  const values = timelineDates(site).map((day) => rateOn(day)?.seconds_per_hour ?? null);
  const { seconds_per_hour: seconds = null, share_of_clients: share = null, hours = 0 } = rateOn(date) ?? {};
  const standing =
    budget !== null &&
    seconds !== null &&
    (seconds > budget ? badge("over budget", "bad") : badge("within budget", "good"));
  const history = timeline(site, {
    label: "Seconds hung per hour",
    series: [{ values, tone: "main" }],
    format: (value) => level(value, "s"),
    limit: budget === null ? undefined : { value: budget, label: "budget" },
    linesOn: (at) => [values[at] === null ? "No time was observed." : `${secondsText(values[at])} per hour`],
    current: date,
    onChoose: (chosen) => (location.hash = linkTo("hotspots", { date: chosen })),
  });
  const items = figures([
    ["Hung per hour", secondsText(seconds), standing],
    budget !== null && ["Budget", secondsText(budget)],
    share !== null && ["Clients that hung", percent(share)],
    ["Observed", `${number(hours)} h`],
  ]);
  return panel(
    { title: "Hang rate", note: `all threads, ${date}` },
    h("div", { class: "body" }, items),
    site.known.size > 1 && history,
  );
}
