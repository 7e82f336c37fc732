import { folderFile } from "../../data/files.js";
import { loadHistory } from "../../data/history.js";
import { loadSlicer, rateIn } from "../../data/slices.js";
import { sum } from "../../format.js";

/** @import { NamesFile, Site, SumsFile } from "../../types.js" */

/** Work out for some labels what the index says of the whole thread. @param {Site} site @param {string} date @returns {Promise<import("./heaviest.js").Heaviest>} */
export async function heaviestByLabels(site, date) {
  const slicer = await loadSlicer(site);
  const { isChosen, era, missing, unknown } = slicer(date);
  const day = site.thread.days[date];
  if (!day || missing) return { hotspots: [], listed: 0, total: 0, count: 0, missing, unknown };
  /** @type {[SumsFile, NamesFile]} */
  const [sums, names] = await Promise.all([folderFile(day, "sums"), folderFile(day, "names")]);
  const all = names.name.map((name, row) => ({ id: sums.id[row], name, total: 0, count: 0 }));
  sums.hotspot.forEach((row, cell) => {
    if (!isChosen[sums.label_set[cell]]) return;
    all[row].total += sums.weight[cell] / site.index.scale;
    all[row].count += sums.count[cell];
  });
  const seen = all.filter(({ total, count }) => total || count).sort((a, b) => b.total - a.total);
  const hotspots = seen.slice(0, site.thread.heaviest.length).map(async (hotspot) => {
    const { history } = await loadHistory(site, slicer, hotspot.id);
    const trend = site.index.trend_dates.map((other) =>
      rateIn(slicer(other), era, history.get(other)?.hotspot.total ?? 0),
    );
    return { ...hotspot, clients: history.get(date)?.hotspot.clients ?? null, trend };
  });
  const [total, count] = [sum(seen.map((own) => own.total)), sum(seen.map((own) => own.count))];
  return { hotspots: await Promise.all(hotspots), listed: seen.length, total, count, missing, unknown };
}
