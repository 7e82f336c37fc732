// The whole view lives in the URL's fragment, so that the site works from any folder of any host.

/** @typedef {Record<string, string | null | undefined>} Changes An empty value removes the parameter. */

/** A label's filter is a parameter of this name, followed by the label's key. */
export const LABEL = "label.";

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: path || "overview", params: new URLSearchParams(query.join("?")) };
}

/** @param {string} name */
export function param(name) {
  return currentRoute().params.get(name) ?? "";
}

/** Link to another view of the same dataset, thread and labels. @param {string} view @param {Changes} params */
export function linkTo(view, params = {}) {
  const carried = [...currentRoute().params].filter(
    ([name]) => name === "dataset" || name === "thread" || name.startsWith(LABEL),
  );
  return fragment(view, { ...Object.fromEntries(carried), ...params });
}

/** Give the changes that take every label's filter out of a link. @returns {Changes} */
export function withoutLabels() {
  const names = [...currentRoute().params.keys()].filter((name) => name.startsWith(LABEL));
  return Object.fromEntries(names.map((name) => [name, null]));
}

/** Show this view with some parameters changed. Back undoes it. @param {Changes} changes */
export function go(changes) {
  location.hash = linkWith(changes);
}

/** Note in the URL a change that the view has made by itself. @param {Changes} changes */
export function remember(changes) {
  history.replaceState(history.state, "", linkWith(changes));
}

/** Link to this view, or to its like, with some parameters changed. @param {Changes} changes */
export function linkWith(changes, view = currentRoute().view) {
  return fragment(view, { ...Object.fromEntries(currentRoute().params), ...changes });
}

/** @param {string} view @param {Changes} params */
function fragment(view, params) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `#/${view}${query.size ? `?${query}` : ""}`;
}
