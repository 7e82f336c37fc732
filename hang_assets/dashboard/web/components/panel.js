// The pieces that every view is laid out with.

import { LoadError, PageError } from "../data/files.js";
import { fill, h } from "../dom.js";
import { linkTo } from "../route.js";

/** @import { Child } from "../dom.js" */

/** @param {{title: string, note?: Child, tools?: Child}} head @param {Child[]} body */
export function panel({ title, note, tools }, ...body) {
  return h(
    "section",
    { class: "panel", "aria-label": title },
    h(
      "header",
      {},
      h("h2", {}, title),
      note && h("span", { class: "note" }, note),
      tools && h("div", { class: "tools" }, tools),
    ),
    ...body,
  );
}

/** @param {Child[]} content */
export function empty(...content) {
  return h("p", { class: "empty" }, ...content);
}

/** @param {Child[]} content */
export function footnote(...content) {
  return h("p", { class: "footnote" }, ...content);
}

/** @param {Child[]} content */
export function warning(...content) {
  return h("p", { class: "warning", role: "note" }, ...content);
}

/** @param {string} text @param {"bad" | "good" | "warn" | "plain"} tone */
export function badge(text, tone = "plain") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** Draw a share of the width, with a tick at the usual share if that is given. @param {number} share @param {number} [usual] */
export function bar(share, usual) {
  return h(
    "span",
    { class: "bar", "aria-hidden": "true" },
    h("i", { style: `width:${share * 100}%` }),
    usual !== undefined && h("u", { style: `left:${usual * 100}%` }),
  );
}

/** @param {([label: string, value: Child, detail?: Child] | false | null)[]} items */
export function figures(items) {
  return h(
    "dl",
    { class: "figures" },
    items.map(
      (item) =>
        item &&
        h("div", {}, h("dt", {}, item[0]), h("dd", {}, item[1]), item[2] && h("dd", { class: "note" }, item[2])),
    ),
  );
}

/** Dim a name's namespaces and parameters, so that the eye finds the class and the method. @param {string} name */
export function functionName(name) {
  const namespaces = /^(?:[a-z][a-z0-9_]*::)+(?=.)/.exec(name)?.[0] ?? "";
  const parameters = name.slice(namespaces.length).search(/(?<=[\w>])\(/);
  const end = parameters < 0 ? name.length : namespaces.length + parameters;
  return h(
    "span",
    { class: "function", title: name },
    h("span", { class: "dim" }, breakable(namespaces)),
    breakable(name.slice(namespaces.length, end)),
    parameters >= 0 && h("span", { class: "parameters" }, name.slice(end)),
  );
}

/** Let a name that must wrap do so between its parts. @param {string} text */
export function breakable(text) {
  return text
    .split(/(?<=::|=)/)
    .flatMap((part) => (/(::|=)$/.test(part) ? [part, h("span", { class: "break" })] : [part]));
}

/** Set as code whatever a sentence has in backticks. @param {string} text */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** Say whether an error is about what was asked for, so that trying again would not help. @param {unknown} error @returns {error is PageError} */
export function isRefusal(error) {
  return error instanceof PageError && !(error instanceof LoadError);
}

/** @param {unknown} error */
export function failure(error) {
  return h(
    "div",
    { class: "state", role: "alert" },
    h("h2", {}, "This could not be shown"),
    h("p", {}, error instanceof Error ? error.message : String(error)),
    h(
      "p",
      {},
      !isRefusal(error) && [h("button", { onclick: () => location.reload() }, "Try again"), " "],
      h("a", { href: error instanceof LoadError ? linkTo("overview") : "#/" }, "Go to the overview"),
    ),
  );
}

/** Give a place for content that is still on its way. @param {Promise<Child | Child[]>} content */
export function later(content, className = "later") {
  const place = h("div", { class: className, "aria-busy": "true" }, empty("Loading…"));
  content
    .catch((error) => (isRefusal(error) ? empty(error.message) : failure(error)))
    .then((ready) => fill(place, ...[ready].flat()).removeAttribute("aria-busy"));
  return place;
}
