// A function's stacks, merged where they differ only in noise, and laid side by side from where they part.

import { copyButton } from "../../components/controls.js";
import { functionLink, noiseName } from "../../components/names.js";
import { empty, functionName } from "../../components/panel.js";
import { stackText } from "../../data/stacks/subject.js";
import { fill, h } from "../../dom.js";
import { amount, counted, percent } from "../../format.js";
import { sourceQuery } from "../../links.js";
import { param, remember } from "../../route.js";

/** @import { Subject } from "../../data/stacks/subject.js" */
/** @import { Frame, Site, Stack } from "../../types.js" */
/**
 * @typedef {object} Variant
 * @property {string} key
 * @property {Stack} stack This is its heaviest.
 * @property {number[]} steps These are the positions of that stack's meaningful frames, from the function outwards.
 * @property {number} total
 */

const SIDE_BY_SIDE = 3;
const FIRST_LISTED = 6;

/** @param {Site} site @param {Subject} subject @param {boolean} unfolded */
export function variantsView(site, { date, stacks, total }, unfolded) {
  const variants = variantsOf(stacks);
  if (!variants[0]?.stack.frames.length) return empty("These came with no stack.");
  const named = param("variants")
    .split(".")
    .flatMap((key) => variants.filter((variant) => variant.key === key));
  let chosen = (named.length ? named : variants.slice(0, 2)).slice(0, SIDE_BY_SIDE);
  let listed = Math.max(FIRST_LISTED, ...chosen.map((variant) => variants.indexOf(variant) + 1));
  const view = h("div", { class: "variants" });

  /** @param {Variant} variant */
  function toggle(variant) {
    const others = chosen.filter((other) => other !== variant);
    chosen = others.length && others.length < chosen.length ? others : [...others, variant].slice(-SIDE_BY_SIDE);
    remember({ variants: chosen.map(({ key }) => key).join(".") });
    draw();
  }

  /** @param {Variant} variant @param {number} rank */
  function choice(variant, rank) {
    // It is known by where it leaves the most similar of the heavier ones.
    const rivals = rank ? variants.slice(0, rank) : variants.slice(1, 2);
    const parting = nameAt(variant, Math.max(1, ...rivals.map((rival) => sharedSteps([variant, rival]))));
    return h(
      "label",
      {},
      h("input", {
        id: `variant-${variant.key}`,
        type: "checkbox",
        checked: chosen.includes(variant),
        onchange: () => toggle(variant),
      }),
      h("span", { class: "note" }, `#${rank + 1}`),
      h("b", {}, percent(variant.total / (total || 1))),
      parting === undefined ? h("span", { class: "note" }, "no further caller") : functionName(parting),
    );
  }

  /** @param {Variant} variant @param {number} shared */
  function branch(variant, shared) {
    const frames = variant.stack.frames.slice(variant.steps[shared - 1] + 1);
    const title = `#${variants.indexOf(variant) + 1} · ${amount(variant.total, site.index.unit)}`;
    return h(
      "div",
      {},
      h(
        "header",
        {},
        h("b", {}, title),
        copyButton("Copy stack", () => stackText(variant.stack)),
      ),
      frameList(
        date,
        frames,
        frames.find((frame) => !frame.noise),
        unfolded,
      ),
    );
  }

  function draw() {
    const shared = Math.max(1, sharedSteps(chosen));
    const [{ stack, steps }] = chosen;
    const listMore = () => {
      listed += 20;
      draw();
    };
    fill(
      view,
      variants.length > 1 &&
        h(
          "div",
          { class: "choices", role: "group", "aria-label": `Variants to compare, up to ${SIDE_BY_SIDE}` },
          variants.slice(0, listed).map(choice),
          variants.length > listed &&
            h("button", { id: "more-variants", onclick: listMore }, counted(variants.length - listed, "more variant")),
        ),
      frameList(date, stack.frames.slice(0, steps[shared - 1] + 1), stack.frames[stack.anchor], unfolded),
      chosen.length > 1 && h("p", { class: "branch-point" }, "Branch point: shared above, different below"),
      h(
        "div",
        { class: "branches" },
        chosen.map((variant) => branch(variant, shared)),
      ),
    );
  }
  draw();
  return view;
}

/** @param {Stack[]} stacks The heaviest come first. */
function variantsOf(stacks) {
  /** @type {Map<string, Variant>} */
  const found = new Map();
  for (const stack of stacks) {
    const steps = stack.frames.flatMap((frame, at) =>
      at === stack.anchor || (at > stack.anchor && !frame.noise) ? [at] : [],
    );
    const callers = steps
      .slice(1)
      .map((at) => stack.frames[at].name)
      .join("\n");
    const variant = found.get(callers) ?? { key: keyOf(callers), stack, steps, total: 0 };
    variant.total += stack.total;
    found.set(callers, variant);
  }
  return [...found.values()].sort((a, b) => b.total - a.total);
}

/** Hash a variant's callers, so that a link names the same variant on any day. @param {string} callers */
function keyOf(callers) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < callers.length; at++) hash = Math.imul(hash ^ callers.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** @param {Variant} variant @param {number} step @returns {string | undefined} */
function nameAt({ stack, steps }, step) {
  return stack.frames[steps[step]]?.name;
}

/** The function itself is always shared, however it is spelled. @param {Variant[]} variants */
function sharedSteps([first, ...others]) {
  let step = 1;
  while (
    others.length &&
    step < first.steps.length &&
    others.every((other) => nameAt(other, step) === nameAt(first, step))
  )
    step++;
  return step;
}

/** @param {string} date @param {Frame[]} frames @param {Frame | undefined} lead It is stressed, and never folded. @param {boolean} unfolded */
function frameList(date, frames, lead, unfolded) {
  /** @param {Frame} frame */
  const line = (frame) =>
    h(
      "div",
      { class: `frame ${frame === lead ? "lead" : frame.noise ? "quiet" : ""}` },
      functionLink(frame.id, frame.spelling, { date }),
      h("span", { class: "note" }, [frame.inline && "inlined", frame.lib].filter(Boolean).join(" · ")),
    );
  /** @type {(Frame | Frame[])[]} */
  const runs = [];
  for (const frame of frames) {
    const last = runs.at(-1);
    if (unfolded || frame === lead || !(frame.noise || frame.inline)) runs.push(frame);
    else if (Array.isArray(last)) last.push(frame);
    else runs.push([frame]);
  }
  /** @param {Frame[]} run */
  function fold(run) {
    const kinds = new Set(run.map((frame) => (frame.noise ? noiseName(frame.noise) : "inlined")));
    return h(
      "details",
      {},
      h(
        "summary",
        {},
        `${counted(run.length, "frame")} (${[...kinds].join(", ")}): ${sourceQuery(run[0].name)}${run[1] ? ", …" : ""}`,
      ),
      run.map(line),
    );
  }
  return h(
    "div",
    { class: "frames" },
    runs.map((run) => (Array.isArray(run) ? fold(run) : line(run))),
  );
}
