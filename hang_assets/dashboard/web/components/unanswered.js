// What stands in for an answer that a static copy of the site does not hold.

import { commandText } from "../data/answers.js";
import { h } from "../dom.js";
import { copyButton } from "./controls.js";

/** @import { Site } from "../types.js" */

/** @param {Site} site @param {string} what It is the subject of a sentence. @param {string[]} words These begin the command. */
export function needsServe(site, what, words) {
  const serve = h("code", {}, "hang-assets serve");
  return commandOffer(site, [`This copy of the site is static. ${what} needs `, serve, ", or this command:"], words);
}

/** @param {Site} site @param {import("../dom.js").Child} reason @param {string[]} words */
export function commandOffer(site, reason, words) {
  const command = commandText(site, words);
  return h(
    "div",
    { class: "stacked" },
    h("p", {}, reason),
    h("code", { class: "command" }, command),
    h(
      "div",
      {},
      copyButton("Copy command", () => command),
    ),
  );
}
