// What became of a function after a date or release that the reader chooses.

import { copyButton, select } from "../../components/controls.js";
import { verdictBadge } from "../../components/names.js";
import { later, panel } from "../../components/panel.js";
import { ask, commandText } from "../../data/answers.js";
import { idText } from "../../data/files.js";
import { fill, h } from "../../dom.js";
import { param, remember } from "../../route.js";

/** @import { Choice } from "../../components/controls.js" */
/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Site, Verdict } from "../../types.js" */

/** @param {Site} site @param {Subject} subject */
export function verdictPanel(site, { id, name }) {
  const place = h("div");
  /** @type {Choice[]} */
  const choices = [
    ["", "Since…"],
    ...site.index.releases.toReversed().map(({ name }) => /** @type {Choice} */ ([name, `Since release ${name}`])),
    ...[...site.known.keys()].reverse().map((date) => /** @type {Choice} */ ([date, `Since ${date}`])),
  ];
  /** @param {string} since */
  function answer(since) {
    if (!since) return h("p", { class: "note" }, "Choose the first day or release with a fix, here or on the chart.");
    if (site.hasAnswers) return later(ask(site, "verdict", { function: name, since }).then(verdictLines));
    const command = commandText(site, ["verdict", name.startsWith("-") ? idText(id) : name, "--since", since]);
    return [
      h(
        "p",
        { class: "note" },
        "This copy of the site is static. Under hang-assets serve the verdict appears here; or run:",
      ),
      h("code", {}, command),
      h(
        "div",
        {},
        copyButton("Copy command", () => command),
      ),
    ];
  }
  function draw() {
    const tools = select("Verdict since", choices, param("since"), (since) => {
      remember({ since });
      draw();
    });
    fill(
      place,
      panel({ title: "Verdict", note: "with its callees", tools }, h("div", { class: "body" }, answer(param("since")))),
    );
  }
  draw();
  return site.known.size > 1 && place;
}

/** @param {Verdict} verdict */
function verdictLines(verdict) {
  return h(
    "div",
    { class: "stacked" },
    h("div", {}, verdictBadge(verdict)),
    h("p", { class: "verdict" }, verdict.text),
    h(
      "div",
      {},
      copyButton("Copy verdict", () => verdict.text),
    ),
  );
}
