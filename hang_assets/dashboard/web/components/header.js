import { h } from "../dom.js";
import { currentRoute, go, linkTo, param } from "../route.js";
import { applyTheme, savedTheme, THEMES } from "../theme.js";
import { select } from "./controls.js";

/** @import { Site } from "../types.js" */

const TABS = { overview: "Overview", hotspots: "Hotspots", compare: "Compare", guide: "Guide" };

/** @param {Site | null} site Null where it did not load. */
export function header(site) {
  const { view } = currentRoute();
  const current = view === "hotspot" ? "hotspots" : view;
  /** @param {string} dataset */
  const showDataset = (dataset) => (location.hash = linkTo(current, { dataset, thread: null }));
  const tabs = Object.entries(TABS).map(([name, label]) => {
    const href = linkTo(name, name === "hotspots" ? { date: param("date") } : {});
    return h("a", { id: `tab-${name}`, href, "aria-current": name === current && "page" }, label);
  });
  return h(
    "div",
    {},
    h("button", { class: "skip", onclick: () => document.querySelector("main")?.focus() }, "Skip to the content"),
    h(
      "a",
      { class: "brand", href: "#/" },
      h("img", { src: "app/icon.svg", alt: "", width: 20, height: 20 }),
      "Hang Assets",
    ),
    h("nav", { "aria-label": "Views" }, tabs),
    h(
      "div",
      { class: "tools" },
      site &&
        select(
          "Dataset",
          site.datasets.map((name) => [name, name]),
          site.index.name,
          showDataset,
        ),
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
