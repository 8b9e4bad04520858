// Evaluate's map: a run's pictures, with those that the model finds alike together.

import { button, clamp, create, div } from "../browser/dom.js";
import { classMark, ImageMap } from "./image_map.js";

const COVERED_SHARE = 0.5;

function toShares(places) {
  const ranges = [0, 1].map((axis) => {
    const values = places.map((place) => place[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  return places.map((place) => ranges.map(([low, high], axis) => (place[axis] - low) / (high - low || 1)));
}

export default class PictureMap {
  constructor(data) {
    const { images, classes, colours } = data;
    this.map = new ImageMap(data, (number) => [classes[images[number].label]]);
    this.map.moveTo(toShares(data.places));
    const frame = div("ln-frame", this.map.element);

    const sheet = create("img", { src: data.sprites });
    sheet.onload = () => {
      const side = Math.sqrt((COVERED_SHARE * frame.clientWidth * frame.clientHeight) / images.length);
      this.map.usePictures(sheet, clamp(side, 16, 40));
    };
    const zoom = create("input", { type: "range", min: 1, max: 3, step: 0.1, value: 1 });
    zoom.oninput = () => {
      const { scrollLeft, scrollTop, scrollWidth, clientWidth, clientHeight } = frame;
      frame.style.setProperty("--zoom", zoom.value);
      const growth = frame.scrollWidth / scrollWidth;
      frame.scrollLeft = (scrollLeft + clientWidth / 2) * growth - clientWidth / 2;
      frame.scrollTop = (scrollTop + clientHeight / 2) * growth - clientHeight / 2;
    };

    const labels = [...new Set(images.map(({ label }) => label))].sort((a, b) => a - b);
    const keys = labels.map((label) => {
      const key = button(classMark(label, colours), () => {
        this.map.emphasise(this.map.emphasised === label ? undefined : label);
        for (const [i, each] of keys.entries()) each.ariaPressed = labels[i] === this.map.emphasised;
      });
      key.append(div("wb-name", classes[label]));
      return key;
    });
    this.element = div(
      "ln-pictures",
      frame,
      div("ln-side", create("label", {}, "Zoom", zoom), div("ln-legend", ...keys)),
    );
  }

  update() {}

  close() {
    this.map.close();
  }
}
