// How numbers look: orange above zero, blue below, and dark at zero, in both themes.

import { clamp, create, div } from "../browser/dom.js";

const ZERO = [22, 24, 38];
const ABOVE = [ZERO, [168, 62, 30], [243, 146, 32], [255, 240, 190]];
const BELOW = [ZERO, [30, 72, 150], [58, 150, 226], [200, 232, 255]];
const BRIGHTENING = 0.8; // Weak responses would vanish on a projector.
const LIGHTS = { grey: [255, 255, 255], 0: [255, 70, 70], 1: [70, 235, 110], 2: [90, 140, 255] };

function palette(colourOf) {
  const bytes = Array.from({ length: 255 }, (_, level) => [...colourOf(level / 127 - 1), 255]);
  return new Uint32Array(Uint8ClampedArray.from(bytes.flat()).buffer);
}

function signedColour(share) {
  const stops = share < 0 ? BELOW : ABOVE;
  const along = Math.min(Math.abs(share) ** BRIGHTENING, 0.9999) * (stops.length - 1);
  const [from, to] = stops.slice(Math.floor(along));
  return from.map((value, i) => Math.round(value + (to[i] - value) * (along % 1)));
}

const SIGNED = palette(signedColour);
const PIXELS = Object.fromEntries(
  Object.entries(LIGHTS).map(([name, light]) => [name, palette((share) => light.map((value) => value * share))]),
);

export const GREY = PIXELS.grey;

// The input is shown in its own colours.
export function paletteOf(step, channel) {
  if (step.kind !== "Rescaling") return SIGNED;
  return PIXELS[step.shape[2] === 1 ? "grey" : channel];
}

export function peakOf(...arrays) {
  let peak = 1e-9;
  for (const values of arrays) for (const value of values) peak = Math.max(peak, Math.abs(value));
  return peak;
}

export function imageOf(values, columns, peak = 127, colours = SIGNED) {
  const image = new ImageData(columns, Math.ceil(values.length / columns));
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < values.length; i++) pixels[i] = colours[127 + Math.round((127 * values[i]) / peak)];
  return image;
}

export function paint(canvas, ...imageArguments) {
  const image = imageOf(...imageArguments);
  if (canvas.width !== image.width || canvas.height !== image.height) {
    Object.assign(canvas, { width: image.width, height: image.height });
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// One map of a stack of them.
export function sliceOf({ shape: [, rows, columns], data }, index) {
  return data.subarray(index * rows * columns, (index + 1) * rows * columns);
}

export function format(value, peak = 1) {
  const size = Math.abs(value);
  if (size >= 1e6) return value.toExponential(1);
  if (size >= 10) return signed(value, size >= 100 ? 0 : 1);
  return signed(value, peak < 0.1 ? 3 : 2);
}

export function signed(value, decimals) {
  const text = Math.abs(value).toFixed(decimals);
  if (Number(text) === 0) return "0";
  return value < 0 ? `−${text}` : text;
}

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Writes a number on its own colour.
export function fill(element, value, peak, text = format(value, peak)) {
  const [red, green, blue] = signedColour(clamp(value / peak, -1, 1));
  element.textContent = text;
  element.style.background = `rgb(${red}, ${green}, ${blue})`;
  element.style.color = 0.3 * red + 0.6 * green + 0.1 * blue > 128 ? "#11131a" : "#fff";
  return element;
}

export const chip = (value, peak) => fill(create("span", { className: "wk-number" }), value, peak);

// An outline over a square picture.
export class Marker {
  element = div("wk-marker");

  constructor() {
    this.hide();
  }

  // `field` says what one cell covers, in a picture that is `side` wide.
  cover({ start, size, stride }, { row, column }, side) {
    const span = (cell) => {
      const [from, to] = [0, size].map((end) => clamp((start + cell * stride + end) / side, 0, 1));
      return [`${100 * from}%`, `${100 * (to - from)}%`];
    };
    const [[top, height], [left, width]] = [span(row), span(column)];
    Object.assign(this.element.style, { top, height, left, width });
    this.element.hidden = false;
  }

  hide() {
    this.element.hidden = true;
  }
}

export const ONE_CELL = { start: 0, size: 1, stride: 1 };
