// Close-ups of the steps that put out maps. Each returns its elements, and follows the cursor.

import { create, div } from "../../browser/dom.js";
import { chip, fill, format, GREY, ONE_CELL, paletteOf, peakOf } from "../paint.js";
import { channelName, channelsOf, count, wordsFor } from "../words.js";
import { figure, graph, movableMap, numberGrid, pager, sign, valueAt, valuesUnder } from "./figures.js";

const PIXELS_SHOWN = { start: -3, size: 7, stride: 1 };
const sum = (values) => values.reduce((total, value) => total + value, 0);
const term = (number, name) => div("wk-term", number, name);

function mapFigure(map, window, cursor, name, peak) {
  return figure(movableMap(map, window, cursor, name, peak), name);
}

export function input({ step, channel, view, cursor }) {
  const [pixels] = view.inputs;
  const grid = numberGrid(PIXELS_SHOWN.size);
  const line = div("wk-equation");
  cursor.follow((cell) => {
    const values = valuesUnder(pixels, PIXELS_SHOWN, cell);
    grid.set(values, 255, String);
    line.textContent = `The middle one: ${valueAt(pixels, cell)} ÷ 255 = ${format(valueAt(view.output, cell))}`;
  });
  const name = channelName(step, channel);
  const map = movableMap(pixels, PIXELS_SHOWN, cursor, name, 255, paletteOf(step, channel));
  return [div("wk-flow", figure(map, name), sign("→"), figure(grid.element, "The pixels in the window")), line];
}

export function convolution({ step, before, view, cursor, chooseSource }) {
  const { window } = step;
  const { inputs, kernel, output, others, bias, source } = view;
  const [inputPeak, kernelPeak, outputPeak] = [inputs[0], kernel, output].map(({ data }) => peakOf(data));
  const [under, weights, products] = [0, 1, 2].map(() => numberGrid(window.size));
  weights.set(kernel.data, kernelPeak);
  const [own, rest, total] = [0, 1, 2].map(() => chip(0, 1));
  cursor.follow((cell) => {
    const values = valuesUnder(inputs[0], window, cell);
    const multiplied = values.map((value, i) => value * kernel.data[i]);
    under.set(values, inputPeak);
    products.set(multiplied, inputPeak * kernelPeak);
    fill(own, sum(multiplied), outputPeak);
    fill(rest, valueAt(others, cell), outputPeak);
    fill(total, valueAt(output, cell), outputPeak);
  });

  const sources = channelsOf(before);
  const name = before.kind === "Rescaling" ? channelName(before, source) : `Input ${source + 1} of ${count(sources)}`;
  const choice = sources > 1 ? pager("input", name, (by) => chooseSource((source + by + sources) % sources)) : "Input";
  const map = movableMap(inputs[0], window, cursor, "Input", inputPeak, paletteOf(before, source));
  const equation = div("wk-equation", term(own, "sum of the products"));
  const otherInputs =
    sources > 2 ? `the other ${count(sources - 1)} inputs, each with its own kernel` : "the other input";
  if (sources > 1) equation.append(sign("+"), term(rest, `from ${otherInputs}`));
  if (bias !== null) equation.append(sign("+"), term(chip(bias, outputPeak), "bias"));
  equation.append(sign("="), term(total, "output"));
  const arithmetic = div(
    "wk-flow wk-arithmetic",
    figure(under.element, "In the window"),
    sign("×"),
    figure(weights.element, "Kernel"),
    sign("="),
    figure(products.element, "Products"),
  );
  return [div("wk-flow", figure(map, choice), arithmetic, mapFigure(output, ONE_CELL, cursor, "Output")), equation];
}

export function pooling({ step, view: { inputs, output }, cursor }) {
  const isMax = step.kind === "MaxPooling2D";
  const peak = peakOf(inputs[0].data);
  const [under, kept] = [numberGrid(step.window.size), numberGrid(1)];
  cursor.follow((cell) => {
    const values = valuesUnder(inputs[0], step.window, cell);
    const largest = values.indexOf(Math.max(...values));
    under.set(values, peak);
    for (const [i, element] of under.cells.entries()) element.classList.toggle("wk-largest", isMax && i === largest);
    kept.set([valueAt(output, cell)], peak);
  });
  const arithmetic = div(
    "wk-flow wk-arithmetic",
    figure(under.element, "In the window"),
    sign("→"),
    figure(kept.element, isMax ? "The largest" : "The mean"),
  );
  const before = mapFigure(inputs[0], step.window, cursor, "Before", peak);
  return [div("wk-flow", before, arithmetic, mapFigure(output, ONE_CELL, cursor, "After", peak))];
}

// An activation, or a batch norm.
export function curve({ step, view, cursor }) {
  const { inputs, output } = view;
  const peak = peakOf(inputs[0].data, output.data);
  const plot = graph(view.across, view.curve);
  const [from, to] = [chip(0, 1), chip(0, 1)];
  cursor.follow((cell) => {
    const [before, after] = [valueAt(inputs[0], cell), valueAt(output, cell)];
    plot.mark(before, after);
    fill(from, before, peak);
    fill(to, after, peak);
  });
  const flow = div(
    "wk-flow",
    mapFigure(inputs[0], ONE_CELL, cursor, "Before", peak),
    div("wk-arithmetic", figure(plot.element, wordsFor(step).name)),
    mapFigure(output, ONE_CELL, cursor, "After", peak),
  );
  return [flow, div("wk-equation", term(from, "before"), sign("→"), term(to, "after"))];
}

export function add({ view: { inputs, output }, cursor }) {
  const maps = [...inputs, output];
  const peak = peakOf(...maps.map(({ data }) => data));
  const names = ["Main path", "Skip connection", "Sum"];
  const chips = maps.map(() => chip(0, 1));
  cursor.follow((cell) => {
    for (const [i, map] of maps.entries()) fill(chips[i], valueAt(map, cell), peak);
  });
  const joined = (parts) => parts.flatMap((part, i) => (i ? [sign(i < inputs.length ? "+" : "="), part] : part));
  const figures = maps.map((map, i) => mapFigure(map, ONE_CELL, cursor, names[i], peak));
  return [div("wk-flow", ...joined(figures)), div("wk-equation", ...joined(chips))];
}

export function stage({ step, view: { inputs, output }, cursor }) {
  const value = create("span");
  cursor.follow((cell) => value.replaceChildren(chip(valueAt(output, cell), peakOf(output.data))));
  const map = mapFigure(output, ONE_CELL, cursor, "Output");
  const picture = figure(movableMap(inputs[0], step.field, cursor, "Picture", 255, GREY), "Picture");
  return [div("wk-flow", picture, sign("→"), map), div("wk-equation", term(value, "at the marked place"))];
}
