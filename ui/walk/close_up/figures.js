// The pieces that close-ups are made of.

import { ARROWS, button, cellAt, clamp, create, div, svg } from "../../browser/dom.js";
import { fill, format, Marker, paint, peakOf } from "../paint.js";

export const figure = (content, ...caption) =>
  create("figure", { className: "wk-figure" }, content, create("figcaption", {}, ...caption));

export const sign = (text) => div("wk-sign", text);

// Past the edge it is zero, as the padding of a convolution is.
export function valueAt({ shape: [side], data }, { row, column }) {
  return row >= 0 && column >= 0 && row < side && column < side ? data[row * side + column] : 0;
}

// The values under a window, row by row.
export function valuesUnder(map, { start, size, stride }, { row, column }) {
  return Array.from({ length: size * size }, (_, i) =>
    valueAt(map, { row: start + row * stride + Math.floor(i / size), column: start + column * stride + (i % size) }),
  );
}

export const mapPicture = (map, peak = peakOf(map.data), colours = undefined) =>
  div("wk-map", paint(create("canvas"), map.data, map.shape[1], peak, colours));

// A large map with a window on it. The pointer and the arrow keys move `cursor`, which all of a
// close-up's maps share, and which is a cell of the step's output.
export function movableMap(map, window, cursor, name, peak, colours) {
  const element = mapPicture(map, peak, colours);
  const marker = new Marker();
  Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: `${name}. The arrow keys move the window.` });
  element.dataset.focusKey = name;
  element.append(marker.element);
  element.onpointerdown = element.onpointermove = (event) => {
    const under = cellAt(event, element, map.shape[0]);
    const centred = (at) => Math.round((at - window.start - (window.size - 1) / 2) / window.stride - 0.01);
    cursor.take({ row: centred(under.row), column: centred(under.column) });
  };
  element.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [rows, columns] = ARROWS[event.key];
    cursor.take({ row: cursor.cell.row + rows, column: cursor.cell.column + columns });
  };
  cursor.follow((cell) => marker.cover(window, cell, map.shape[0]));
  return element;
}

export function numberGrid(size) {
  const cells = Array.from({ length: size * size }, () => div(""));
  const element = div("wk-grid", ...cells);
  element.style.setProperty("--size", size);
  const set = (values, peak, text) => {
    cells.forEach((cell, i) => {
      fill(cell, values[i], peak, text?.(values[i]));
    });
  };
  return { element, cells, set };
}

export function pager(name, text, onStep) {
  const arrow = (symbol, by, word) => {
    const element = button(symbol, () => onStep(by), { className: "wb-button wk-small", ariaLabel: `${word} ${name}` });
    element.dataset.focusKey = `${word} ${name}`;
    return element;
  };
  return create("span", { className: "wk-pager" }, arrow("‹", -1, "Previous"), text, arrow("›", 1, "Next"));
}

// A function's graph, with a dot for one value.
export function graph(across, curve) {
  const [reach, height] = [peakOf(across.data), peakOf(curve.data)];
  const x = (value) => 100 + (88 * value) / reach;
  const y = (value) => 80 - (68 * clamp(value, -height, height)) / height;
  const points = Array.from(across.data, (value, i) => `${x(value)},${y(curve.data[i])}`).join(" ");
  const guide = svg("path", { class: "wk-guide" });
  const dot = svg("circle", { r: 5 });
  const element = svg(
    "svg",
    { class: "wk-graph", viewBox: "0 0 200 160", role: "img", "aria-label": "The function's graph" },
    svg("path", { class: "wk-axes", d: "M6,80H194M100,6V154" }),
    svg("text", { x: 194, y: 95, "text-anchor": "end" }, `in ${format(reach)}`),
    svg("text", { x: 95, y: 16, "text-anchor": "end" }, `out ${format(height)}`),
    svg("polyline", { points }),
    guide,
    dot,
  );
  const mark = (before, after) => {
    guide.setAttribute("d", `M${x(before)},80V${y(after)}H100`);
    dot.setAttribute("cx", x(before));
    dot.setAttribute("cy", y(after));
  };
  return { element, mark };
}
