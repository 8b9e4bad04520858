// The lines between the diagram's columns: faint ones for all, and bright ones for what is pointed at.

import { svg } from "../browser/dom.js";

export class Wires {
  constructor() {
    this.faint = svg("path", { class: "wk-faint" });
    this.skips = svg("path", { class: "wk-skip" });
    this.bright = svg("g");
    this.element = svg("svg", { class: "wk-wires", "aria-hidden": "true" }, this.faint, this.skips, this.bright);
  }

  // Measuring is slow, so it is done once for each layout.
  measure(elements, isDownward) {
    const origin = this.element.getBoundingClientRect();
    this.isDownward = isDownward;
    this.boxes = new Map();
    for (const element of elements) {
      const { left, top, width, height } = element.getBoundingClientRect();
      if (width) this.boxes.set(element, { x: left - origin.left, y: top - origin.top, width, height });
    }
  }

  // `share` says how far along the element's edge the line ends.
  end(element, isOutlet, share = 0.5) {
    const { x, y, width, height } = this.boxes.get(element);
    if (this.isDownward) return [x + share * width, isOutlet ? y + height : y];
    return [isOutlet ? x + width : x, y + share * height];
  }

  curve({ from, to, fromShare, toShare }) {
    if (!this.boxes.has(from) || !this.boxes.has(to)) return "";
    const [[x1, y1], [x2, y2]] = [this.end(from, true, fromShare), this.end(to, false, toShare)];
    const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
    return `M${x1},${y1}C${this.isDownward ? `${x1},${y} ${x2},${y}` : `${x},${y1} ${x},${y2}`} ${x2},${y2}`;
  }

  // It goes round the columns in between.
  arc({ from, to }) {
    const [a, b] = [this.boxes.get(from), this.boxes.get(to)];
    if (!a || !b) return "";
    if (this.isDownward) {
      const [y1, y2] = [a.y + a.height * 0.7, b.y + b.height * 0.3];
      return `M${a.x},${y1}C${a.x - 14},${y1} ${b.x - 14},${y2} ${b.x},${y2}`;
    }
    const [x1, x2, top] = [a.x + a.width * 0.7, b.x + b.width * 0.3, Math.min(a.y, b.y) - 13];
    return `M${x1},${a.y}C${x1},${top} ${x2},${top} ${x2},${b.y}`;
  }

  drawAll(lines, skips) {
    this.faint.setAttribute("d", lines.map((line) => this.curve(line)).join(""));
    this.skips.setAttribute("d", skips.map((skip) => this.arc(skip)).join(""));
  }

  // A line's `strength` is from 0 to 1, and its `sign` colours it.
  highlight(lines) {
    const path = (line) =>
      svg("path", {
        d: this.curve(line),
        class: line.sign > 0 ? "wk-for" : line.sign < 0 ? "wk-against" : "wk-feed",
        "stroke-width": 0.6 + 2.4 * line.strength,
      });
    this.bright.replaceChildren(...lines.map(path));
  }
}
