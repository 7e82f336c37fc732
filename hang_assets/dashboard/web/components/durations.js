import { amount, counted, number } from "../format.js";
import { chart } from "./chart.js";
import { empty, panel } from "./panel.js";

/** @import { Durations } from "../types.js" */

const FEWEST_BUCKETS = 9;

/** @param {Durations | null} durations @param {number[]} edges In ms, between the buckets. */
export function durationsPanel(durations, edges) {
  const title = "Durations";
  if (!durations) return panel({ title }, empty("This day holds sums, and not single hangs."));
  const { median, p95 } = durations;
  const counts = durations.histogram.slice(0, Math.max(FEWEST_BUCKETS, durations.histogram.findLastIndex(Boolean) + 2));
  /** @param {number} ms */
  const time = (ms) => amount(ms, "ms");
  /** Bucket n runs from n to n + 1. @param {number} ms */
  const place = (ms) =>
    Math.max(0, Math.min(counts.length, 1 + Math.log(ms / edges[0]) / Math.log(edges[1] / edges[0])));
  /** @param {number} bucket */
  const span = (bucket) =>
    bucket === 0
      ? `under ${time(edges[0])}`
      : `${time(edges[bucket - 1])} ${edges[bucket] ? `to ${time(edges[bucket])}` : "or more"}`;
  const ticks = edges.slice(0, counts.length - 1).filter((_, at) => at % (counts.length > 12 ? 4 : 2) === 1);
  const marks = [
    { text: "median", x: place(median), xanchor: "right" },
    { text: "p95", x: place(p95), xanchor: "left" },
  ];
  const note = `median ${time(median)} · p95 ${time(p95)}`;
  return panel(
    { title, note },
    chart(
      `Histogram of durations. ${counts.map((count, bucket) => `${span(bucket)}: ${number(count)}`).join("; ")}`,
      (colors) => ({
        data: [
          {
            type: "bar",
            x: counts.map((_, bucket) => bucket + 0.5),
            y: counts,
            width: 0.88,
            marker: { color: colors.accent, opacity: 0.8 },
            hovertext: counts.map((count, bucket) => `${counted(count, "hang")}, ${span(bucket)}`),
            hoverinfo: "text",
          },
        ],
        layout: {
          margin: { l: 40, r: 14, t: 24, b: 30 },
          xaxis: { range: [0, counts.length], tickvals: ticks.map(place), ticktext: ticks.map(time), tickangle: 0 },
          yaxis: Math.max(...counts) < 5 ? { dtick: 1 } : {},
          shapes: marks.map(({ x }) => ({
            type: "line",
            x0: x,
            x1: x,
            yref: "paper",
            y0: 0,
            y1: 1,
            line: { color: colors.text, width: 1, dash: "dot" },
          })),
          annotations: marks.map((mark) => ({ ...mark, yref: "paper", y: 1, yanchor: "bottom", showarrow: false })),
        },
      }),
    ),
  );
}
