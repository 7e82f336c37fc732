// What became of a function after a date or release that the reader chooses.

import { copyButton, select } from "../../components/controls.js";
import { verdictBadge } from "../../components/names.js";
import { breakable, later, panel } from "../../components/panel.js";
import { needsServe } from "../../components/unanswered.js";
import { ask } from "../../data/answers.js";
import { idText } from "../../data/files.js";
import { fill, h } from "../../dom.js";
import { param, remember } from "../../route.js";

/** @import { Choice } from "../../components/controls.js" */
/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { PublishedAnswer, Site, Verdict } from "../../types.js" */

/** It opens on the published verdict, where a finding has one. @param {Site} site @param {Subject} subject @param {PublishedAnswer[]} published */
export function verdictPanel(site, { id, name }, published) {
  const place = h("div");
  const usual = published.find(({ question }) => question.given.function === name)?.question.given.since ?? "";
  /** @type {Choice[]} */
  const choices = [
    ["", "Since…"],
    ...site.index.releases.toReversed().map(({ name }) => /** @type {Choice} */ ([name, `Since release ${name}`])),
    ...[...site.known.keys()].reverse().map((date) => /** @type {Choice} */ ([date, `Since ${date}`])),
  ];
  /** @param {string} since */
  async function answer(since) {
    const verdict = await ask(site, "verdict", { function: name, since });
    const words = ["verdict", name.startsWith("-") ? idText(id) : name, "--since", since];
    return verdict ? verdictLines(verdict) : needsServe(site, "This verdict", words);
  }
  function draw() {
    const since = param("since") || usual;
    const tools = select("Verdict since", choices.slice(usual ? 1 : 0), since, (chosen) => {
      remember({ since: chosen });
      draw();
    });
    const hint = h("p", { class: "note" }, "Choose the first day or release with a fix, here or on the chart.");
    const body = h("div", { class: "body" }, since ? later(answer(since)) : hint);
    fill(place, panel({ title: "Verdict", note: "with its callees", tools }, body));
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
    h("p", { class: "verdict" }, breakable(verdict.text)),
    h(
      "div",
      {},
      copyButton("Copy verdict", () => verdict.text),
    ),
  );
}
