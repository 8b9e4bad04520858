// The panel that opens on one step: its arithmetic, all its maps, and what excites a filter.

import { button, clamp, create, div, prefersStillness } from "../../browser/dom.js";
import { get } from "../../browser/requests.js";
import { format, Marker, paint, paletteOf, sliceOf } from "../paint.js";
import { channelName, channelsOf, count, isList, wordsFor } from "../words.js";
import { pager } from "./figures.js";
import * as lists from "./list_steps.js";
import * as maps from "./map_steps.js";

const SLIDE_MS = 450;
const SLIDING = new Set(["Conv2D", "MaxPooling2D", "AveragePooling2D"]);
const FILTERS = new Set(["Conv2D", "Pretrained"]);
const SMALLEST_CROP = 9;
const OF_MAPS = {
  Rescaling: maps.input,
  Conv2D: maps.convolution,
  MaxPooling2D: maps.pooling,
  AveragePooling2D: maps.pooling,
  Activation: maps.curve,
  BatchNormalization: maps.curve,
  Add: maps.add,
};
const OF_LISTS = {
  Flatten: lists.fromMap,
  GlobalAveragePooling2D: lists.fromMap,
  GlobalMaxPooling2D: lists.fromMap,
  Activation: lists.curve,
  BatchNormalization: lists.curve,
  Dense: lists.dense,
  Softmax: lists.softmax,
};

// The cell of a step's output that is being worked out. It slides on until somebody takes it.
class Cursor {
  followers = [];

  constructor(output, onSliding) {
    const strongest = output.data.reduce((best, value, i, all) => (value > all[best] ? i : best), 0);
    Object.assign(this, { output, side: output.shape[0], onSliding });
    this.cell = { row: Math.floor(strongest / this.side), column: strongest % this.side };
  }

  follow(follower) {
    this.followers.push(follower);
    follower(this.cell);
  }

  move({ row, column }) {
    this.cell = { row: clamp(row, 0, this.side - 1), column: clamp(column, 0, this.side - 1) };
    for (const follower of this.followers) follower(this.cell);
  }

  take(cell) {
    this.slide(false);
    this.move(cell);
  }

  slide(isOn) {
    clearInterval(this.timer);
    const advance = () => {
      // It passes over blank stretches, where the output doesn't change.
      const [{ data }, now] = [this.output, this.cell.row * this.side + this.cell.column];
      const later = data.findIndex((value, i) => i > now && value !== data[now]);
      const next = Math.max(later, 0);
      this.move({ row: Math.floor(next / this.side), column: next % this.side });
    };
    this.timer = isOn ? setInterval(advance, SLIDE_MS) : null;
    this.onSliding(isOn);
  }
}

export class CloseUp {
  // `onSelect` gets the next selection, or nothing to close; `onCell` gets a position and a cell.
  constructor({ steps, url }, onSelect, onCell) {
    Object.assign(this, { steps, url, onSelect, onCell });
    this.play = button("Slide", () => this.cursor.slide(!this.cursor.timer), { className: "wb-button wk-small" });
    [this.header, this.body, this.sheet, this.patches] = ["wk-header", "wk-body", "", ""].map((name) => div(name));
    const parts = [this.header, this.body, div("wk-extras", this.sheet, this.patches)];
    this.element = create("section", { className: "wk-close-up", hidden: true, tabIndex: -1 }, ...parts);
  }

  hide() {
    this.cursor?.slide(false);
    this.selection = null;
    this.element.hidden = true;
  }

  // `className` is given for the output layer and the softmax, whose channels are classes.
  show(selection, view, className) {
    const { position, channel } = selection;
    const step = this.steps[position];
    const focused = this.element.contains(document.activeElement) && document.activeElement.dataset.focusKey;
    const isNewStep = position !== this.selection?.position;
    const isNewChannel = isNewStep || channel !== this.selection.channel;
    this.selection = selection;
    const chooseChannel = (next) => this.onSelect({ position, channel: next });
    if (isNewStep) this.startCursor(step, view);
    if (this.cursor) {
      Object.assign(this.cursor, { output: view.output, followers: [] });
      this.cursor.follow((cell) => this.onCell(position, cell));
    }
    if (isNewChannel) {
      this.showHeader(className, chooseChannel);
      this.showPatches();
    }
    const draw = isList(step) ? (OF_LISTS[step.kind] ?? lists.value) : (OF_MAPS[step.kind] ?? maps.stage);
    const chooseSource = (source) => this.onSelect({ position, channel, source });
    const before = this.steps[step.inputs[0]];
    const parts = draw({ step, before, channel, view, className, cursor: this.cursor, chooseSource, chooseChannel });
    this.body.replaceChildren(...parts.filter(Boolean));
    this.showSheet(view.sheet, isNewStep, chooseChannel);
    const wasHidden = this.element.hidden;
    this.element.hidden = false;
    if (focused) (this.element.querySelector(`[data-focus-key="${focused}"]`) ?? this.element).focus();
    else if (wasHidden) this.element.focus({ preventScroll: true });
  }

  startCursor(step, view) {
    this.cursor?.slide(false);
    this.onCell();
    const onSliding = (isOn) => {
      this.play.textContent = isOn ? "Pause" : "Slide";
    };
    this.cursor = isList(step) ? null : new Cursor(view.output, onSliding);
    this.play.hidden = !SLIDING.has(step.kind);
    this.cursor?.slide(SLIDING.has(step.kind) && !prefersStillness());
  }

  showHeader(className, chooseChannel) {
    const { position, channel } = this.selection;
    const step = this.steps[position];
    const [{ name, unit, explanation }, channels] = [wordsFor(step), channelsOf(step)];
    const neighbour = (by, key) => {
      const next = this.steps[position + by];
      if (!next) return null;
      const text = by < 0 ? `← ${wordsFor(next).short}` : `${wordsFor(next).short} →`;
      const go = () => this.onSelect({ position: position + by, channel: channelsOf(next) === channels ? channel : 0 });
      const element = button(text, go, { className: "wb-button wk-small", ariaLabel: key });
      element.dataset.focusKey = key;
      return element;
    };
    const which = create("span", { className: "wb-name" }, className ?? channelName(step, channel));
    const turn = (by) => chooseChannel((channel + by + channels) % channels);
    const close = button("Close", () => this.onSelect(), { className: "wb-button wk-small" });
    this.element.ariaLabel = name;
    this.header.replaceChildren(
      div("wb-headline", [name, "Input", "Output"].includes(step.stage) ? name : `${step.stage}: ${name}`),
      div("wk-tools", channels > 1 ? pager(className ? "class" : unit.toLowerCase(), which, turn) : null, this.play),
      div("wk-tools wk-way", neighbour(-1, "Previous layer"), neighbour(1, "Next layer"), close),
      div("wk-explanation", explanation),
    );
  }

  // Its buttons are kept from picture to picture, since there may be a thousand.
  showSheet(sheet, isNewStep, chooseChannel) {
    const step = this.steps[this.selection.position];
    this.sheet.hidden = !sheet || channelsOf(step) === 1;
    if (this.sheet.hidden) return;
    if (isNewStep) {
      this.tiles = Array.from({ length: channelsOf(step) }, (_, channel) => {
        const title = channelName(step, channel);
        const fields = { className: "wk-tile", tabIndex: -1, title, onclick: () => chooseChannel(channel) };
        return create("button", fields, create("canvas"));
      });
      this.sheet.replaceChildren(div("", `All ${count(channelsOf(step))} maps`), div("wk-sheet", ...this.tiles));
    }
    for (const [channel, tile] of this.tiles.entries()) {
      paint(tile.firstChild, sliceOf(sheet, channel), sheet.shape[2], 127, paletteOf(step, channel));
      tile.ariaPressed = channel === this.selection.channel;
    }
  }

  async showPatches() {
    const { position, channel } = this.selection;
    const step = this.steps[position];
    this.patches.hidden = !FILTERS.has(step.kind);
    if (this.patches.hidden) return;
    this.patches.replaceChildren(div("", "Searching the training images…"), div("wk-patches"));
    const found = await get(`${this.url}/patches?step=${position}&channel=${channel}`).catch((error) => ({ error }));
    if (this.selection?.position !== position || this.selection.channel !== channel) return;
    if (found.error) return this.patches.replaceChildren(found.error.message);
    this.patches.hidden = !found.searched;
    const title = div("", `The patches that excite it most, from ${count(found.searched)} training images`);
    this.patches.replaceChildren(
      title,
      div("wk-patches", ...found.patches.map((patch) => this.crop(patch, step.field))),
    );
  }

  // The patch is outlined, with a little of its surroundings.
  crop(patch, field) {
    const [side] = this.steps[0].shape;
    const width = Math.min(Math.max(1.6 * field.size, SMALLEST_CROP, side / 6), side);
    const corner = (cell) => clamp(field.start + cell * field.stride + (field.size - width) / 2, 0, side - width);
    const [top, left] = [corner(patch.row), corner(patch.column)];
    const marker = new Marker();
    marker.cover(field, patch, side);
    const whole = div(
      "",
      create("img", { src: patch.picture, alt: `It responds with ${format(patch.value)}` }),
      marker.element,
    );
    const share = (pixels) => `${(100 * pixels) / width}%`;
    Object.assign(whole.style, { width: share(side), height: share(side), top: share(-top), left: share(-left) });
    return div("wk-patch", whole);
  }
}
