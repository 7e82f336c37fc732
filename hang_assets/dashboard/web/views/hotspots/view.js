// Every hotspot of one day.

import { choicesOf, searchBox, select } from "../../components/controls.js";
import { viewHead } from "../../components/header.js";
import { bugName } from "../../components/names.js";
import { empty, failure, panel, warning } from "../../components/panel.js";
import { dateStepper } from "../../components/stepper.js";
import { loadHotspots } from "../../data/hotspots.js";
import { chosenDate, scopeText } from "../../data/site.js";
import { loadSlicer } from "../../data/slices.js";
import { loadTree } from "../../data/stacks/tree.js";
import { fill, h } from "../../dom.js";
import { go, param } from "../../route.js";
import { listPanel } from "./list.js";
import { portionPanels } from "./portions.js";

/** @import { Choice } from "../../components/controls.js" */
/** @import { Site, View } from "../../types.js" */

const TITLE = "Hotspots";

/** @param {Site} site @returns {Promise<View>} */
export async function view(site) {
  const date = chosenDate(site);
  const slicer = await loadSlicer(site);
  const [day, { missing, unknown }] = [site.thread.days[date], slicer(date)];
  const head = viewHead(site, TITLE, scopeText(site), dateStepper(site, date));
  if (!day || missing) {
    const cause = missing ?? `Nothing in ${site.thread.name} on ${date}.`;
    return { title: TITLE, pinned: { date }, content: [head, panel({ title: date }, empty(cause))] };
  }
  const filters = {
    annotation: param("annotation"),
    finding: param("finding"),
    bug: param("bug"),
    area: param("area"),
  };
  const hotspots = await loadHotspots(site, slicer, day, date, filters);
  const results = h("div", { class: "split listing" });

  async function showMatches() {
    const typed = param("q");
    results.ariaBusy = "true";
    const listing = await hotspots.search(typed);
    if (typed !== param("q")) return;
    fill(
      results,
      listPanel(site, date, listing, hotspots.annotationsLeftOut),
      listing.hotspots.length > 0 && h("div", { class: "column" }, portionPanels(site, date, listing)),
    ).ariaBusy = null;
  }
  await showMatches();
  const search = searchBox("Search any function in the stack, or a lib", () =>
    showMatches().catch((error) => (fill(results, failure(error)).ariaBusy = null)),
  );
  // A failure here is shown by the first search, which asks again.
  for (const sign of ["focus", "pointerenter"])
    search.addEventListener(sign, () => Promise.allSettled([loadTree(day)]));
  const toolbar = h("div", { class: "toolbar" }, search, filterControls(site, hotspots.annotations));
  return { title: TITLE, pinned: { date }, content: [head, unknown && warning(unknown), toolbar, results] };
}

/** @param {Site} site @param {string[]} annotations */
function filterControls(site, annotations) {
  /** @param {string} name @param {string} label @param {string} all @param {Choice[]} choices */
  const filter = (name, label, all, choices) =>
    (choices.length > 0 || param(name)) &&
    select(label, [["", all], ...choices], param(name), (value) => go({ [name]: value, page: null }));
  /** @type {Choice[]} */
  const bugs = site.index.bugs.map((bug) => [bug.id, `${bugName(bug)} ${bug.summary}`]);
  return [
    filter("annotation", "Annotation", "Any annotation", choicesOf(annotations)),
    filter("finding", "Finding", "Finding or not", [
      ["any", "With a finding"],
      ["regression", "Regressions"],
      ["improvement", "Improvements"],
      ["moved", "Moved"],
      ["none", "With no finding"],
    ]),
    filter("bug", "Known bug", "Bug or not", [["any", "With a bug"], ["none", "With no bug"], ...bugs]),
    filter("area", "Code area", "All areas", []),
  ];
}
