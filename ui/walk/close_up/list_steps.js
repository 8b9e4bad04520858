// Close-ups of the steps that put out a list of numbers.

import { create, div } from "../../browser/dom.js";
import { chip, format, Marker, ONE_CELL, peakOf, percent } from "../paint.js";
import { channelName, channelsOf, count, wordsFor } from "../words.js";
import { figure, graph, mapPicture, sign } from "./figures.js";

const numberOf = (array) => array.data[0];
const large = (value, peak) => div("wk-large", chip(value, peak));

// Flatten and global pooling.
export function fromMap({ step, before, channel, view }) {
  const [map] = view.inputs;
  const picture = mapPicture(map);
  if (step.kind === "Flatten") {
    const [place, side, marker] = [Math.floor(channel / channelsOf(before)), map.shape[0], new Marker()];
    marker.cover(ONE_CELL, { row: Math.floor(place / side), column: place % side }, side);
    picture.append(marker.element);
  }
  const source = figure(picture, `Map ${(channel % channelsOf(before)) + 1} of ${count(channelsOf(before))}`);
  const result = figure(large(numberOf(view.output), peakOf(map.data)), channelName(step, channel));
  return [div("wk-flow", source, sign("→"), result)];
}

export function curve({ step, view }) {
  const [before, after] = [numberOf(view.inputs[0]), numberOf(view.output)];
  const [plot, peak] = [graph(view.across, view.curve), peakOf(view.across.data)];
  plot.mark(before, after);
  const middle = div("wk-arithmetic", figure(plot.element, wordsFor(step).name));
  return [div("wk-flow", figure(large(before, peak), "Before"), middle, figure(large(after, peak), "After"))];
}

export function value({ step, channel, view }) {
  return [div("wk-flow", figure(large(numberOf(view.output), peakOf(view.output.data)), channelName(step, channel)))];
}

export function dense({ before, view, className }) {
  const { terms, others, otherCount, bias } = view;
  const total = numberOf(view.output);
  const peak = peakOf([...terms.map(({ push }) => push), others, bias]);
  const [valuePeak, weightPeak] = ["value", "weight"].map((part) => peakOf(...terms.map((each) => each[part].data)));
  const shown = (array, scale) => (array.shape.length ? mapPicture(array, scale) : chip(numberOf(array), scale));
  const card = (name, push, ...parts) => {
    const bar = create("span", { className: push < 0 ? "wk-against" : "wk-for" });
    bar.style.height = `${(50 * Math.abs(push)) / peak}%`;
    const number = create("b", {}, `${push > 0 ? "+" : ""}${format(push)}`);
    return div("wk-push", div("wb-name", name), div("wk-factors", ...parts), div("wk-push-bar", bar), number);
  };
  const isMaps = before.kind === "Flatten";
  const cards = terms.map(({ source, value, weight, push, map }) =>
    card(
      `${isMaps ? "Map" : "Input"} ${count(source + 1)}`,
      push,
      map && mapPicture(map),
      shown(value, valuePeak),
      "× weight".concat(isMaps ? "s" : ""),
      shown(weight, weightPeak),
    ),
  );
  if (otherCount) cards.push(card(`${count(otherCount)} others`, others));
  const result = div(
    "wk-push wk-total",
    className === undefined ? "Sum" : "Logit",
    div("wk-factors", "=", chip(total, peak)),
  );
  const target = className === undefined ? "this unit" : `“${className}”`;
  const note = div(
    "wk-equation",
    `The strongest inputs come first. Orange bars push ${target} up, and blue ones down.`,
  );
  return [div("wk-pushes", ...cards, card("Bias", bias), result), note];
}

export function softmax({ channel, view: { rows, total, temperature, hasOffsets }, chooseChannel }) {
  const peak = peakOf(rows.map(({ logit }) => logit));
  const isCalibrated = hasOffsets || temperature !== 1;
  const cells = (kind, ...contents) => contents.filter(Boolean).map((content) => create(kind, {}, content));
  const exponential = create("span", {}, "e", create("sup", {}, isCalibrated ? "calibrated" : "logit"));
  const titles = ["Class", "Logit", isCalibrated && "Calibrated", exponential, `÷ their sum, ${format(total)}`, " "];
  const body = rows.map(({ label, name, logit, calibrated, power, probability }) => {
    const bar = create("span");
    bar.style.width = percent(probability);
    const numbers = [chip(logit, peak), isCalibrated && format(calibrated), format(power, 0), percent(probability)];
    const contents = [div("wb-name", name), ...numbers, div("wb-bar", bar)];
    const className = label === channel ? "wk-answer" : "";
    return create("tr", { className, onclick: () => chooseChannel(label) }, ...cells("td", ...contents));
  });
  const shift = hasOffsets ? "makes up for uneven classes, and " : "";
  const note = `Calibration ${shift}divides by ${format(temperature)}, so that the probabilities match how often it is right.`;
  const head = create("tr", {}, ...cells("th", ...titles));
  return [create("table", { className: "wk-softmax" }, head, ...body), isCalibrated ? div("wk-footnote", note) : null];
}
