// Two dates, ranges or labels side by side.

import { viewHead } from "../../components/header.js";
import { empty, failure, isRefusal, panel } from "../../components/panel.js";
import { parseSide, sideText } from "../../data/sides.js";
import { chosenDate, scopeText } from "../../data/site.js";
import { param } from "../../route.js";
import { sidesForm } from "./form.js";
import { resultPanels } from "./results.js";

/** @import { Site, View } from "../../types.js" */

const TITLE = "Compare";

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const last = chosenDate(site);
  const sides = (site.index.usual_sides ?? []).map((text) => parseSide(site, text));
  const [a, b] = ["a", "b"].map((name, at) => param(name) || sideText(sides[at]));
  let results;
  try {
    [a, b].forEach((text, at) => (sides[at] = parseSide(site, text)));
    results = await resultPanels(site, sides);
  } catch (error) {
    results = isRefusal(error) ? panel({ title: "Nothing to compare" }, empty(error.message)) : failure(error);
  }
  const form = sidesForm(site, sides, site.index.presets, last);
  return { title: TITLE, pinned: { a, b }, content: [viewHead(site, TITLE, scopeText(site)), form, results] };
}
