import { chart } from "../../components/charts/chart.js";
import { empty, panel } from "../../components/panel.js";
import { amount, counted, number } from "../../format.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Site } from "../../types.js" */

const TITLE = "Durations";
const FEWEST_BUCKETS = 9;

/** @param {Site} site @param {Subject} subject */
export function durationsPanel(site, { date, hangs, rows }) {
  if (!site.known.get(date)?.basis.traits.has_single_events) {
    return panel({ title: TITLE }, empty("This day holds sums, and not single hangs."));
  }
  const { duration_edges: edges, scale } = site.index;
  const durations = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) durations[at] = hangs.weight[rows[at]] / scale;
  durations.sort();
  // Percentiles are by nearest rank, so each is a hang that happened.
  const [median, p95] = [50, 95].map((rank) => durations[Math.floor((durations.length * rank - 1) / 100)]);
  const all = [0, ...edges].map(() => 0);
  for (let at = 0, bucket = 0; at < durations.length; at++) {
    while (durations[at] >= edges[bucket]) bucket++;
    all[bucket]++;
  }
  const counts = all.slice(0, Math.max(FEWEST_BUCKETS, all.findLastIndex(Boolean) + 2));
  /** @param {number} ms */
  const time = (ms) => amount(ms, "ms");
  /** @param {number} ms */
  const place = (ms) =>
    Math.max(0, Math.min(counts.length, 1 + Math.log(ms / edges[0]) / Math.log(edges[1] / edges[0]))) - 0.5;
  /** @param {number} bucket */
  const span = (bucket) =>
    bucket === 0
      ? `under ${time(edges[0])}`
      : `${time(edges[bucket - 1])} ${edges[bucket] ? `to ${time(edges[bucket])}` : "or more"}`;
  return panel(
    { title: TITLE, note: `median ${time(median)} · p95 ${time(p95)}` },
    chart({
      label: "Histogram of durations",
      points: counts.map((count, bucket) => ({
        tick: bucket ? time(edges[bucket - 1]) : "",
        lines: [span(bucket), counted(count, "hang")],
      })),
      series: [{ values: counts, tone: "main" }],
      format: number,
      hasBars: true,
      marks: [
        { at: place(median), label: "median", tone: "dim" },
        { at: place(p95), label: "p95", tone: "dim" },
      ],
    }),
  );
}
