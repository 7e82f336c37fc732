// Shows the view that the URL names, whenever it changes.

import { failedDays, header } from "./components/header.js";
import { failure } from "./components/panel.js";
import { PageError } from "./data/files.js";
import { loadSite } from "./data/site.js";
import { fill } from "./dom.js";
import { currentRoute, linkTo, param, remember } from "./route.js";
import { applyTheme, savedTheme } from "./theme.js";

/** @import { Site, View } from "./types.js" */

/** Each view is loaded when it is first shown, which keeps the first screen light. */
const VIEWS = new Map(
  Object.entries({
    overview: () => import("./views/overview/view.js"),
    hotspots: () => import("./views/hotspots/view.js"),
    hotspot: () => import("./views/function/view.js"),
    function: () => import("./views/function/view.js"),
    flame: () => import("./views/flame.js"),
    compare: () => import("./views/compare/view.js"),
    releases: () => import("./views/releases.js"),
    guide: () => import("./views/guide.js"),
  }),
);

const top = /** @type {HTMLElement} */ (document.getElementById("header"));
const main = /** @type {HTMLElement} */ (document.getElementById("main"));

/** This holds where each address was scrolled to when it was left, for Back. @type {Map<string, number>} */
const scrolled = new Map();
let latestTurn = 0;
let shownPlace = "";
let wantsSearch = false;

async function show() {
  const turn = ++latestTurn;
  const isReturn = Boolean(history.state);
  history.replaceState(true, "");
  main.ariaBusy = "true";
  let address, site, view;
  // Typing changes the address. A view that was made before the last key would lose it, so it is made again.
  do {
    address = location.href;
    ({ site, view } = await load());
    if (turn !== latestTurn) return;
  } while (address !== location.href);

  if (site && view.pinned) remember({ dataset: site.index.name, thread: site.thread.tag, ...view.pinned });
  document.title = `${view.title} · Hang Assets`;
  fill(top, header(site));
  fill(main, site && failedDays(site), ...view.content).ariaBusy = null;
  const place = param("id") || currentRoute().view;
  if (shownPlace && place !== shownPlace) {
    scrollTo(0, isReturn ? (scrolled.get(location.href) ?? 0) : 0);
    main.focus({ preventScroll: true });
  }
  const search = document.getElementById("search");
  if (wantsSearch && search instanceof HTMLInputElement) {
    search.focus();
    search.setSelectionRange(search.value.length, search.value.length);
  }
  shownPlace = place;
  wantsSearch = false;
}

/** @returns {Promise<{site: Site | null, view: View}>} */
async function load() {
  let site = null;
  try {
    const name = currentRoute().view;
    let module;
    [site, module] = await Promise.all([loadSite(), VIEWS.get(name)?.()]);
    if (!module) throw new PageError(`There is no view “${name}”.`);
    return { site, view: await module.view(site) };
  } catch (error) {
    if (!(error instanceof PageError)) reportError(error);
    return { site, view: { title: "Not shown", content: [failure(error)] } };
  }
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea");
  if (isTyping || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (wantsSearch && (event.key.length === 1 || event.key === "Backspace")) {
    // The search box is still on its way, and will start with these keys.
    event.preventDefault();
    return remember({ q: event.key === "Backspace" ? param("q").slice(0, -1) : param("q") + event.key });
  }
  if (!["/", "[", "]"].includes(event.key)) return;
  event.preventDefault();
  const control = /** @type {HTMLElement | null} */ (main.querySelector(`[aria-keyshortcuts="${event.key}"]`));
  if (event.key !== "/") return control?.click();
  if (control) return control.focus();
  const list = linkTo("hotspots", { date: param("date") });
  wantsSearch = list !== location.hash;
  location.hash = list;
}

history.scrollRestoration = "manual";
applyTheme(savedTheme());
addEventListener("hashchange", (event) => {
  scrolled.set(event.oldURL, scrollY);
  show();
});
addEventListener("keydown", pressShortcut);
show();
