// A hotspot's stacks, merged where they differ only in noise, and laid side by side from where they part.

import { stackText } from "../data/detail.js";
import { fill, h } from "../dom.js";
import { amount, counted, percent } from "../format.js";
import { fromTemplate, sourceQuery } from "../links.js";
import { param, remember } from "../route.js";
import { copyButton, outsideLink } from "./controls.js";
import { pathKey } from "./flame.js";
import { empty, functionName } from "./panel.js";
import { noiseName } from "./shares.js";

/** @import { Detail, Frame, Site, Stack } from "../types.js" */
/**
 * @typedef {object} Variant
 * @property {string} key
 * @property {Stack} stack Its heaviest.
 * @property {number[]} steps The positions of that stack's meaningful frames, from the hotspot outwards.
 * @property {number} total
 */

const SIDE_BY_SIDE = 3;
const FIRST_LISTED = 6;

/** @param {Site} site @param {Detail} detail @param {Stack[]} stacks @param {boolean} unfolded */
export function variantsView(site, detail, stacks, unfolded) {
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
      h("b", {}, percent(variant.total / (detail.total || 1))),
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
        site,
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
      frameList(site, stack.frames.slice(0, steps[shared - 1] + 1), stack.frames[stack.hotspotAt], unfolded),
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

/** @param {Stack[]} stacks The heaviest first. */
function variantsOf(stacks) {
  /** @type {Map<string, Variant>} */
  const found = new Map();
  for (const stack of stacks) {
    const steps = stack.frames.flatMap((frame, at) => (at === stack.hotspotAt || !frame.noise ? [at] : []));
    const callers = steps
      .slice(1)
      .map((at) => stack.frames[at].name)
      .join("\n");
    const variant = found.get(callers) ?? { key: pathKey(0, callers).toString(36), stack, steps, total: 0 };
    variant.total += stack.total;
    found.set(callers, variant);
  }
  return [...found.values()].sort((a, b) => b.total - a.total);
}

/** @param {Variant} variant @param {number} step @returns {string | undefined} */
function nameAt({ stack, steps }, step) {
  return stack.frames[steps[step]]?.name;
}

/** The hotspot itself is always shared, however it is spelled. @param {Variant[]} variants */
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

/** @param {Site} site @param {Frame[]} frames @param {Frame | undefined} lead Stressed, and never folded. @param {boolean} unfolded */
function frameList(site, frames, lead, unfolded) {
  /** @param {Frame} frame */
  const line = (frame) =>
    h(
      "div",
      { class: `frame ${frame === lead ? "lead" : frame.noise ? "quiet" : ""}` },
      outsideLink(
        fromTemplate(site.index.links.source, { function: sourceQuery(frame.name) }),
        functionName(frame.name),
      ),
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
