// Which steps get a column of their own, and how the columns connect.

import { isList } from "./words.js";

// Crossing wires get this share of a column's width.
export const WIRES_SHARE = 0.6;
const ROOMY_PIXELS = 38;
const MIXING = new Set(["Conv2D", "Dense", "Pretrained"]);

// Every step, if there is room. Failing that batch norms go, and then each convolution shares a
// column with the steps that follow it. The last two steps are drawn as the classes.
export function chooseColumns(steps, pixels) {
  const all = [...steps.keys()].slice(0, -2);
  const isReadByMixer = (position) =>
    steps.some((step) => step.inputs.includes(position) && (MIXING.has(step.kind) || isList(step)));
  const withoutNorms = all.filter((each) => steps[each].kind !== "BatchNormalization" || isReadByMixer(each));
  const folded = all.filter((each) => each === 0 || isReadByMixer(each));
  const wires = WIRES_SHARE * steps.filter((step) => MIXING.has(step.kind)).length;
  const positions = [all, withoutNorms].find((list) => (list.length + wires) * ROOMY_PIXELS <= pixels) ?? folded;

  // `mixer` is the step on the way at which every channel feeds every other, if there is one.
  const feedsOf = (position, later) => {
    const mixer = MIXING.has(steps[position].kind) ? position : later;
    return steps[position].inputs.flatMap((from) =>
      positions.includes(from) ? { from, mixer } : feedsOf(from, mixer),
    );
  };
  return [...positions, steps.length - 2].map((position) => {
    const feeds = feedsOf(position).sort((a, b) => b.from - a.from);
    // A shared column goes by its convolution, and a click opens that.
    const opens = positions === folded ? (feeds[0]?.mixer ?? position) : position;
    return { position, opens, feeds };
  });
}

// The cells of an earlier map that one cell of a later map is made of.
export function fieldWithin(later, earlier) {
  return {
    start: (later.start - earlier.start) / earlier.stride,
    size: (later.size - earlier.size) / earlier.stride + 1,
    stride: later.stride / earlier.stride,
  };
}
