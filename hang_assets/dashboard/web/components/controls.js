// Form controls. Each has an id, by which it keeps the focus when its view is drawn again.

import { h } from "../dom.js";
import { param, remember } from "../route.js";

/** @typedef {[value: string, label: string]} Choice */

/**
 * A value that is not among the choices is still shown, so that a link's filter is never in force unseen.
 * @param {string} label @param {Choice[]} choices @param {string} value @param {(value: string) => void} onChange
 */
export function select(label, choices, value, onChange) {
  const all = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];
  return h(
    "select",
    {
      id: idFor(label),
      "aria-label": label,
      class: value && !choices[0]?.[0] && "set",
      onchange: (event) => onChange(event.target.value),
    },
    all.map(([choice, text]) => h("option", { value: choice, selected: choice === value }, text)),
  );
}

/** @param {string[]} texts @returns {Choice[]} */
export function choicesOf(texts) {
  return texts.map((text) => [text, text]);
}

/**
 * A button that is disabled outright would drop the focus, so this one only says that it is.
 * @param {import("../dom.js").Attributes} attributes @param {string} text @param {boolean} isEnabled @param {() => unknown} onclick
 */
export function button(attributes, text, isEnabled, onclick) {
  return h("button", { ...attributes, "aria-disabled": !isEnabled && "true", onclick }, text);
}

/** The URL's `q` follows what is typed. @param {string} placeholder @param {() => void} onInput */
export function searchBox(placeholder, onInput) {
  return h("input", {
    id: "search",
    type: "search",
    value: param("q"),
    placeholder,
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    autocomplete: "off",
    oninput({ target }) {
      remember({ q: target.value, page: null });
      if (!document.querySelector("main[aria-busy]")) onInput();
    },
  });
}

/** @param {string} label @param {Choice[]} choices @param {string} value @param {(value: string) => void} onChange */
export function segments(label, choices, value, onChange) {
  return h(
    "div",
    { class: "segments", role: "group", "aria-label": label },
    choices.map(([choice, text]) =>
      h(
        "button",
        { id: idFor(`${label} ${choice}`), "aria-pressed": String(choice === value), onclick: () => onChange(choice) },
        text,
      ),
    ),
  );
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} onChange */
export function checkbox(label, checked, onChange) {
  const box = h("input", {
    id: idFor(label),
    type: "checkbox",
    checked,
    onchange: (event) => onChange(event.target.checked),
  });
  return h("label", { class: "check" }, box, label);
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  const control = h("button", { "aria-live": "polite", onclick: copy }, label);
  async function copy() {
    // Browsers offer the clipboard only to https and loopback, and may refuse it there.
    const copied = await navigator.clipboard?.writeText(text()).then(
      () => true,
      () => false,
    );
    if (!copied) {
      const box = h("textarea", { readonly: true, "aria-label": label, rows: 6 }, text());
      control.replaceWith(box);
      box.focus();
      box.select();
      return;
    }
    control.textContent = "Copied";
    setTimeout(() => (control.textContent = label), 1500);
  }
  return control;
}

/** Give plain text where there is no address. @param {string | null} address @param {import("../dom.js").Child} content */
export function outsideLink(address, content, className = "") {
  return address
    ? h("a", { href: address, target: "_blank", rel: "noopener noreferrer", class: className }, content)
    : h("span", {}, content);
}

/** @param {string} label */
function idFor(label) {
  return `control-${encodeURIComponent(label.toWellFormed())}`;
}
