// One screen of pictures, and the class that each would get if the screen were accepted now.

import { ARROWS, clamp, create, div } from "../browser/dom.js";
import { enlarge } from "../widgets/picker.js";

export const SKIP = null;
const SKIPPED_CAPTION = "Skipped";

export class Sheet {
  constructor({ pictures, label }, onChange) {
    Object.assign(this, { pictures, label, onChange });
    this.fixes = new Map();
    this.tiles = pictures.map((picture, position) => this.tile(picture, position));
    this.element = div(pictures.length > 12 ? "lb-grid" : "lb-grid lb-few", ...this.tiles.map((tile) => tile.element));
  }

  tile(picture, position) {
    const figure = create("figure", { innerHTML: picture.html }); // The server has escaped it.
    const caption = div("wb-name");
    figure.append(create("figcaption", {}, caption));
    figure.dataset.position = position;
    const pick = create("button", { className: "lb-pick", onclick: () => this.toggle(position) }, figure);
    const magnifier = create("button", { className: "wb-enlarge", title: "Enlarge", ariaLabel: "Enlarge", tabIndex: -1 });
    magnifier.onclick = () => this.enlarge(position);
    const element = div("wb-tile", pick, magnifier);
    element.dataset.id = picture.id;
    // Only a mouse that moves is pointing. One that rests where a new screen appears is not.
    element.onpointermove = ({ pointerType }) => pointerType === "mouse" && this.point(position);
    element.onpointerleave = () => this.point(undefined);
    return { element, pick, figure, caption };
  }

  point(position) {
    this.pointed = position;
  }

  // The picture that a key acts on: the enlarged one, the one under the mouse, or the marked one.
  get keyTarget() {
    return this.enlarged ? Number(this.enlarged.dataset.position) : (this.pointed ?? this.marked);
  }

  get enlarged() {
    return this.element.querySelector("dialog figure");
  }

  labelOf(position) {
    return this.fixes.has(position) ? this.fixes.get(position) : this.label;
  }

  get choices() {
    return this.pictures.map(({ id }, position) => [id, this.labelOf(position)]);
  }

  // A tap means "not this one", and gives the picture its next likeliest class.
  toggle(position) {
    if (this.fixes.delete(position)) {
      this.marked = undefined;
    } else {
      this.fixes.set(position, this.pictures[position].likeliest.find((name) => name !== this.label) ?? SKIP);
      this.marked = position;
    }
    this.onChange();
  }

  // Without a position, it names the whole screen.
  assign(label, position) {
    if (position === undefined) this.label = label;
    else this.fixes.set(position, label);
    for (const [each, fix] of this.fixes) if (fix !== SKIP && fix === this.label) this.fixes.delete(each);
    // A picture that the arrow keys have reached stays marked.
    if (this.tiles[this.marked]?.pick !== document.activeElement) this.marked = undefined;
    this.onChange();
  }

  move(key) {
    const [rows, columns] = ARROWS[key];
    const across = this.tiles.filter(({ element }) => element.offsetTop === this.tiles[0].element.offsetTop).length;
    const from = this.tiles.findIndex(({ pick }) => pick === document.activeElement);
    this.marked = from < 0 ? 0 : clamp(from + rows * across + columns, 0, this.tiles.length - 1);
    this.pointed = undefined;
    this.tiles[this.marked].pick.focus();
    this.onChange();
  }

  enlarge(position) {
    enlarge(this.element, this.tiles.map(({ figure }) => figure), position);
  }

  draw() {
    for (const [position, { pick, caption }] of this.tiles.entries()) {
      const isFixed = this.fixes.has(position);
      pick.ariaPressed = isFixed;
      pick.classList.toggle("lb-marked", position === this.marked);
      pick.classList.toggle("lb-skipped", isFixed && this.labelOf(position) === SKIP);
      caption.textContent = this.labelOf(position) ?? (isFixed ? SKIPPED_CAPTION : "");
    }
    const large = this.enlarged;
    if (large) large.querySelector(".wb-name").textContent = this.tiles[large.dataset.position].caption.textContent;
  }
}
