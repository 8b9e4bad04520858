// Images as points on a plane, in their classes' colours: dots, or small pictures.

import { ARROWS, clamp, create, div, prefersStillness } from "../browser/dom.js";

const GLIDE_MS = 240;
const REACH_PIXELS = 22;
const CARD_PIXELS = 130;
// Once the colours run out, they come round again in another shape.
const SYMBOLS = ["●", "■", "▲", "◆"];

export function classMark(label, colours) {
  const mark = create("span", { ariaHidden: "true" }, SYMBOLS[Math.floor(label / colours.length) % SYMBOLS.length]);
  mark.style.color = colours[label % colours.length];
  return mark;
}

export class ImageMap {
  // Each image has a `label` and a `url`. `describe` gives the caption for an image's number.
  constructor({ images, colours }, describe) {
    Object.assign(this, { images, colours, describe });
    this.marks = images.map(({ label }) => classMark(label, colours));
    const ariaLabel = "A map of the images. The arrow keys go from one to the next.";
    this.canvas = create("canvas", { tabIndex: 0, role: "application", ariaLabel });
    this.picture = create("img", { className: "wb-picture", alt: "" });
    this.caption = create("div", { ariaLive: "polite" });
    this.card = create("div", { className: "ln-card", hidden: true }, this.picture, this.caption);
    this.element = div("ln-map", this.canvas, this.card);
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => this.showCard(this.nearest(event));
    this.canvas.onpointerleave = (event) => event.pointerType === "mouse" && this.showCard();
    this.canvas.onblur = () => this.showCard();
    this.canvas.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [rows, columns] = ARROWS[event.key];
      this.showCard(((this.pointed ?? -1) + rows + columns + images.length) % images.length);
    };
    this.observer = new ResizeObserver(() => this.draw());
    this.observer.observe(this.canvas);
  }

  // `sheet` has the images' pictures in the rows of a square. They are drawn `side` pixels wide.
  usePictures(sheet, side) {
    Object.assign(this, { sheet, side });
    this.draw();
  }

  // Places are shares of the width and the height. The points glide there.
  moveTo(places) {
    const [from, began] = [this.places ?? places, performance.now()];
    const duration = this.places && !prefersStillness() ? GLIDE_MS : 0;
    const advance = () => {
      const share = duration ? Math.min((performance.now() - began) / duration, 1) : 1;
      const eased = 1 - (1 - share) ** 2;
      this.places = places.map((place, i) => place.map((to, axis) => from[i][axis] + (to - from[i][axis]) * eased));
      this.draw();
      if (share < 1) this.animation = requestAnimationFrame(advance);
    };
    cancelAnimationFrame(this.animation);
    advance();
  }

  // Without a label, all classes are shown alike.
  emphasise(label) {
    this.emphasised = label;
    this.draw();
  }

  isDimmed(number) {
    return this.emphasised !== undefined && this.images[number].label !== this.emphasised;
  }

  pixelsOf(number) {
    const [[x, y], margin] = [this.places[number], this.sheet ? this.side / 2 + 3 : 0];
    return [margin + x * (this.width - 2 * margin), margin + y * (this.height - 2 * margin)];
  }

  draw() {
    const { canvas, sheet, side } = this;
    Object.assign(this, { width: canvas.clientWidth, height: canvas.clientHeight });
    if (!this.places || !this.width) return;
    const density = Math.min(devicePixelRatio, 2);
    Object.assign(canvas, { width: this.width * density, height: this.height * density });
    const context = canvas.getContext("2d");
    context.scale(density, density);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", font: "12px sans-serif" });
    const across = Math.ceil(Math.sqrt(this.images.length));
    const order = [...this.images.keys()].sort((a, b) => this.isDimmed(b) - this.isDimmed(a));
    for (const number of order) {
      const [[x, y], mark] = [this.pixelsOf(number), this.marks[number]];
      Object.assign(context, { fillStyle: mark.style.color, globalAlpha: this.isDimmed(number) ? 0.1 : 1 });
      if (!sheet) {
        context.fillText(mark.textContent, x, y);
        continue;
      }
      const [cell, left, top] = [sheet.width / across, x - side / 2, y - side / 2];
      context.fillRect(left - 2, top - 2, side + 4, side + 4);
      const [row, column] = [Math.floor(number / across), number % across];
      context.drawImage(sheet, column * cell, row * cell, cell, cell, left, top, side, side);
    }
  }

  nearest({ offsetX, offsetY }) {
    const distances = this.images.map((_, number) => {
      const [x, y] = this.pixelsOf(number);
      return this.isDimmed(number) ? Infinity : Math.hypot(x - offsetX, y - offsetY);
    });
    const least = Math.min(...distances);
    return least <= REACH_PIXELS ? distances.indexOf(least) : undefined;
  }

  showCard(number) {
    this.pointed = number;
    this.card.hidden = number === undefined;
    if (this.card.hidden) return;
    const [[x, y], { url }] = [this.pixelsOf(number), this.images[number]];
    this.picture.hidden = !url;
    if (url) this.picture.src = url;
    this.caption.replaceChildren(...this.describe(number).map((line) => div("wb-name", line)));
    const left = x > this.width / 2 ? x - CARD_PIXELS - 16 : x + 16;
    const top = clamp(y - CARD_PIXELS / 2, 0, Math.max(this.height - this.card.offsetHeight, 0));
    Object.assign(this.card.style, { left: `${left}px`, top: `${top}px` });
  }

  close() {
    this.observer.disconnect();
    cancelAnimationFrame(this.animation);
  }
}
