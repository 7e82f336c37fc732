// What stands above every view.

import { h } from "../dom.js";
import { capitalized } from "../format.js";
import { currentRoute, go, LABEL, linkTo, param, withoutLabels } from "../route.js";
import { applyTheme, savedTheme, THEMES } from "../theme.js";
import { choicesOf, select } from "./controls.js";
import { warning } from "./panel.js";

/** @import { Child } from "../dom.js" */
/** @import { Site } from "../types.js" */

const TABS = {
  overview: "Overview",
  hotspots: "Hotspots",
  flame: "Flame graph",
  compare: "Compare",
  releases: "Releases",
  guide: "Guide",
};

/** @param {Site | null} site It is null where it did not load. */
export function header(site) {
  const { view } = currentRoute();
  const current = view === "hotspot" || view === "function" ? "hotspots" : view;
  /** @param {string} dataset */
  const showDataset = (dataset) => (location.hash = linkTo(current, { ...withoutLabels(), dataset, thread: null }));
  const tabs = Object.entries(TABS).map(([name, label]) => {
    const href = linkTo(name, name === "hotspots" || name === "flame" ? { date: param("date") } : {});
    const isShown = name !== "releases" || Boolean(site?.index.releases.length);
    return isShown && h("a", { id: `tab-${name}`, href, "aria-current": name === current && "page" }, label);
  });
  const home = linkTo("overview", { ...withoutLabels(), dataset: site?.index.name, thread: null });
  return h(
    "div",
    {},
    h("button", { class: "skip", onclick: () => document.querySelector("main")?.focus() }, "Skip to the content"),
    h(
      "a",
      { id: "home", class: "brand", href: home },
      h("img", { src: "app/icon.svg", alt: "", width: 20, height: 20 }),
      "Hang Assets",
    ),
    h("nav", { "aria-label": "Views" }, tabs),
    h(
      "div",
      { class: "tools" },
      site && select("Dataset", choicesOf(site.datasets), site.index.name, showDataset),
      site &&
        site.index.threads.length > 1 &&
        select(
          "Thread",
          site.index.threads.map(({ name, tag }) => [tag, name]),
          site.thread.tag,
          (thread) => go({ thread, page: null }),
        ),
      select(
        "Theme",
        THEMES.map((theme) => [theme, `Theme: ${theme}`]),
        document.documentElement.dataset.theme ?? savedTheme(),
        applyTheme,
      ),
    ),
  );
}

/** Give a view's heading, with a filter for each label. @param {Site} site @param {Child} title @param {Child} note @param {Child[]} tools */
export function viewHead({ index, labels }, title, note, ...tools) {
  const [known, chosen] = [new Map(Object.entries(index.labels)), new Map(labels)];
  const keys = new Set([...[...known].filter(([, values]) => values.length > 1).map(([key]) => key), ...chosen.keys()]);
  const filters = [...keys].map((key) =>
    select(capitalized(key), [["", `Any ${key}`], ...choicesOf(known.get(key) ?? [])], chosen.get(key) ?? "", (value) =>
      go({ [LABEL + key]: value, page: null }),
    ),
  );
  return h(
    "div",
    { class: "title" },
    h("h1", {}, title),
    h("span", { class: "note" }, note),
    h("div", { class: "tools" }, filters, ...tools),
  );
}

/** A failed day is absent from the views, which could pass for a quiet one. @param {Site} site */
export function failedDays({ index }) {
  const failed = index.days.filter(({ date, state }) => state === "failed" && date >= (index.shown_day ?? ""));
  const dates = failed.map(({ date }) => date).join(", ");
  return (
    failed.length > 0 && warning(`The run for ${dates} failed, so this is not up to date. See hang-assets status.`)
  );
}
