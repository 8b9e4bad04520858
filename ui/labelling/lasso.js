// The map of pictures, on which a drawn loop picks some to label.

import { svg } from "../browser/dom.js";
import PictureMap from "../learning/picture_map.js";

export default class LassoMap extends PictureMap {
  constructor(data) {
    super(data);
    this.ids = data.ids;
    this.outline = svg("polygon");
    const { canvas, element } = this.map;
    element.classList.add("lb-lasso");
    canvas.after(svg("svg", {}, this.outline));
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.trace([[event.offsetX, event.offsetY]]);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!this.points) return;
      this.map.showCard(); // It would hide the pictures that the loop goes round.
      this.trace([...this.points, [event.offsetX, event.offsetY]]);
    });
    canvas.addEventListener("pointerup", () => this.finish());
    canvas.addEventListener("pointercancel", () => this.trace(undefined));
  }

  trace(points) {
    this.points = points;
    this.outline.setAttribute("points", points?.join(" ") ?? "");
  }

  // Only the pictures without a label have ids.
  finish() {
    const isInside = (number) => this.outline.isPointInFill(new DOMPoint(...this.map.pixelsOf(number)));
    const picked = this.ids.filter((id, number) => id !== null && isInside(number));
    if (picked.length) this.tell("lasso", picked);
    this.trace(undefined);
  }

  update(_data, tell) {
    this.tell = tell;
  }
}
