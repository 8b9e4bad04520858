// Small helpers for building elements. Children that are strings stay text.

export function create(name, fields = {}, ...children) {
  const element = Object.assign(document.createElement(name), fields);
  element.append(...children.filter((child) => child != null));
  return element;
}

export const div = (className, ...children) => create("div", { className }, ...children);

export const button = (text, onclick, fields = {}) =>
  create("button", { type: "button", className: "wb-button", onclick, ...fields }, text);

export function svg(name, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

// Rows and columns to move by.
export const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// The cell under the pointer, if the element shows a grid of that many.
export function cellAt(event, element, rows, columns = rows) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return {
    row: clamp(Math.floor(((event.clientY - top) / height) * rows), 0, rows - 1),
    column: clamp(Math.floor(((event.clientX - left) / width) * columns), 0, columns - 1),
  };
}
