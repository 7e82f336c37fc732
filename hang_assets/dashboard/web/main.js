// Shows the view that the URL names, whenever it changes.

import { header } from "./components/header.js";
import { failure } from "./components/panel.js";
import { Problem } from "./data/files.js";
import { loadSite } from "./data/site.js";
import { fill } from "./dom.js";
import { currentRoute, linkTo, param } from "./route.js";
import { applyTheme, savedTheme } from "./theme.js";
import { comparison } from "./views/compare.js";
import { guide } from "./views/guide.js";
import { hotspot } from "./views/hotspot.js";
import { hotspots } from "./views/hotspots.js";
import { overview } from "./views/overview.js";

/** @import { Site, View } from "./types.js" */

/** @type {Map<string, (site: Site) => View | Promise<View>>} */
const VIEWS = new Map(Object.entries({ overview, hotspots, hotspot, compare: comparison, guide }));

const top = /** @type {HTMLElement} */ (document.getElementById("header"));
const main = /** @type {HTMLElement} */ (document.getElementById("main"));

/** Where each address was scrolled to when it was left, for Back. @type {Map<string, number>} */
const scrolled = new Map();
let latestTurn = 0;
let shownPlace = "";
let wantsSearch = false;

async function show() {
  const turn = ++latestTurn;
  const isReturn = Boolean(history.state);
  history.replaceState(true, "");
  main.ariaBusy = "true";
  const { site, view } = await load();
  if (turn !== latestTurn) return;

  document.title = `${view.title} · Hang Assets`;
  fill(top, header(site));
  fill(main, ...view.content).ariaBusy = null;
  const place = `${currentRoute().view} ${param("id")}`;
  if (shownPlace && place !== shownPlace) {
    scrollTo(0, isReturn ? (scrolled.get(location.href) ?? 0) : 0);
    (wantsSearch ? document.getElementById("search") : main)?.focus({ preventScroll: true });
  }
  shownPlace = place;
  wantsSearch = false;
}

/** @returns {Promise<{site: Site | null, view: View}>} */
async function load() {
  let site = null;
  try {
    site = await loadSite();
    const build = VIEWS.get(currentRoute().view);
    if (!build) throw new Problem(`There is no view “${currentRoute().view}”.`);
    return { site, view: await build(site) };
  } catch (error) {
    if (!(error instanceof Problem)) reportError(error);
    return { site, view: { title: "Not shown", content: [failure(error)] } };
  }
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea");
  if (isTyping || event.metaKey || (event.ctrlKey && !event.altKey) || !["/", "[", "]"].includes(event.key)) return;
  event.preventDefault();
  const control = /** @type {HTMLElement | null} */ (main.querySelector(`[aria-keyshortcuts="${event.key}"]`));
  if (event.key !== "/") return control?.click();
  if (control) return control.focus();
  wantsSearch = true;
  location.hash = linkTo("hotspots", { date: param("date") });
}

history.scrollRestoration = "manual";
applyTheme(savedTheme());
addEventListener("hashchange", (event) => {
  scrolled.set(event.oldURL, scrollY);
  show();
});
addEventListener("keydown", pressShortcut);
show();
