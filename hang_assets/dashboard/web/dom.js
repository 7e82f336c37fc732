// The only way in which the page makes elements. Strings become text nodes, and never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes `onclick` and the like take a function.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * Replace what an element holds. A control that had the focus hands it to its successor of the same id.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.isConnected && parent.contains(document.activeElement) && document.activeElement;
  const shown = children.flat(4).filter((child) => child !== false && child !== null && child !== undefined);
  parent.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  if (focused && focused !== parent) handOverFocus(focused);
  return parent;
}

/** With no successor the focus goes to the view, from where Tab still leads on. @param {Element} from */
function handOverFocus(from) {
  const successor = (from.id && document.getElementById(from.id)) || document.querySelector("main");
  successor?.focus({ preventScroll: true });
  if (from instanceof HTMLInputElement && successor instanceof HTMLInputElement && from.selectionStart !== null) {
    successor.setSelectionRange(from.selectionStart, from.selectionEnd);
  }
}

/** @template {HTMLElement | SVGElement} Target @param {Target} element @param {Attributes} attributes */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    // The page's policy refuses a style that is set as an attribute.
    else if (name === "style") element.style.cssText = String(value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}
