// Two dates, ranges or labels side by side.

import { viewHead } from "../../components/header.js";
import { empty, failure, isRefusal, panel } from "../../components/panel.js";
import { parseSide, sidesAround, sideText, WEEK } from "../../data/sides.js";
import { chosenDate, scopeText } from "../../data/site.js";
import { addDays, daysBetween } from "../../dates.js";
import { param } from "../../route.js";
import { sidesForm } from "./form.js";
import { resultPanels } from "./results.js";

/** @import { Site, View } from "../../types.js" */

const TITLE = "Compare";

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const last = chosenDate(site);
  /** @param {number} days */
  const latest = (days) => sidesAround(addDays(last, 1 - days), days);
  const span = daysBetween([...site.known.keys()][0], last) + 1;
  const sides = latest(Math.max(1, Math.min(WEEK, Math.floor(span / 2))));
  const [a, b] = ["a", "b"].map((name, at) => param(name) || sideText(sides[at]));
  let results;
  try {
    [a, b].forEach((text, at) => (sides[at] = parseSide(site, text)));
    results = await resultPanels(site, sides);
  } catch (error) {
    results = isRefusal(error) ? panel({ title: "Nothing to compare" }, empty(error.message)) : failure(error);
  }
  const releases = site.index.releases.slice(-2).map(({ name }) => `release=${name}`);
  const presets = {
    "Last two days": latest(1).map(sideText),
    "Last two weeks": latest(WEEK).map(sideText),
    ...(releases.length > 1 && { "Last two releases": releases }),
  };
  const form = sidesForm(site, sides, presets, last);
  return { title: TITLE, pinned: { a, b }, content: [viewHead(site, TITLE, scopeText(site)), form, results] };
}
