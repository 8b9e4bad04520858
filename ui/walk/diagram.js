// The whole network: a column of maps for each step, and then the classes.

import { ARROWS, cellAt, clamp, create, div } from "../browser/dom.js";
import { chooseColumns, fieldWithin, WIRES_SHARE } from "./columns.js";
import { fill, Marker, ONE_CELL, paint, paletteOf, peakOf, percent, signed, sliceOf } from "./paint.js";
import { Wires } from "./wires.js";
import { channelName, channelsOf, count, isList, wordsFor } from "./words.js";

const NARROW_PIXELS = 560;
const [CLASSES_PIXELS, SHORT_CLASSES_PIXELS] = [185, 150];
const SMALLEST_PITCH = 32;
const PHONE_ROWS_PIXELS = 620;
const LIST_SLENDERNESS = 14;

const hasCrossingWires = ({ feeds }) => feeds.some(({ mixer }) => mixer !== undefined);

export class Diagram {
  // `onPoint` and `onOpen` get a step's position and a channel; `onPoint` also a cell, or nothing at all.
  constructor({ steps, rows, classes, hasShortNames }, onPoint, onOpen) {
    Object.assign(this, { steps, rows, classes, hasShortNames, onPoint, onOpen, wires: new Wires() });
    this.body = div("wk-network");
    this.element = div("wk-diagram", this.body);
    this.body.onkeydown = (event) => this.moveFocus(event);
    this.observer = new ResizeObserver(() => this.layOut());
    this.observer.observe(this.element);
  }

  layOut() {
    const width = this.element.clientWidth;
    if (!width) return;
    this.isNarrow = width < NARROW_PIXELS;
    const classesWidth = this.hasShortNames ? SHORT_CLASSES_PIXELS : CLASSES_PIXELS;
    const room = this.isNarrow ? PHONE_ROWS_PIXELS : width - classesWidth;
    const chosen = chooseColumns(this.steps, room);
    if (chosen.length !== this.columns?.length) this.build(chosen);

    // Where many wires cross, they get room of their own, as far as the maps can spare it.
    const [columns, crossings] = [chosen.length - 1, chosen.filter(hasCrossingWires).length];
    const tallest = clamp((window.innerHeight - 345) / this.rows, 42, 90);
    const pitch = clamp(room / (columns + WIRES_SHARE * crossings), SMALLEST_PITCH, tallest);
    const spare = Math.max(room - columns * pitch, 0);
    const wires = Math.min(spare / crossings, pitch);
    const sizes = {
      pitch: pitch + (spare - wires * crossings) / columns,
      wires,
      classes: classesWidth,
      map: pitch - 5,
    };
    for (const [name, pixels] of Object.entries(sizes)) this.body.style.setProperty(`--${name}`, `${pixels}px`);
    this.body.classList.toggle("wk-crowded", !this.isNarrow && pitch < 37);
    this.select(this.selection);
  }

  build(chosen) {
    const last = chosen.at(-1);
    this.columns = [...chosen.slice(0, -1).map((each) => this.newColumn(each)), this.newClasses(last)];
    const stages = [];
    for (const column of this.columns.slice(0, -1)) {
      if (stages.at(-1)?.name !== column.step.stage) stages.push({ name: column.step.stage, elements: [] });
      stages.at(-1).elements.push(column.element);
    }
    const sections = stages.map(({ name, elements }) => {
      const title = create("div", { className: "wk-stage-name", title: name }, name);
      return div("wk-stage", title, div("wk-columns", ...elements));
    });
    this.body.replaceChildren(this.wires.element, ...sections, this.columns.at(-1).element);
    this.columns[0].tiles[0].element.tabIndex = 0;
  }

  newColumn(chosen) {
    const step = this.steps[chosen.position];
    const column = { ...chosen, step };
    const length = isList(step) ? 1 : Math.min(this.rows, channelsOf(step));
    column.tiles = Array.from({ length }, (_, row) => {
      const tile = { row, channel: row, canvas: create("canvas"), marker: new Marker() };
      const className = isList(step) ? "wk-tile wk-list" : "wk-tile";
      tile.element = create("button", { className }, tile.canvas, tile.marker.element);
      return this.listen(column, tile);
    });
    const size = isList(step) ? [count(step.shape[0])] : [`${step.shape[0]}×${step.shape[1]}`, `×${step.shape[2]}`];
    column.element = div(
      hasCrossingWires(chosen) ? "wk-column wk-crossing" : "wk-column",
      div("wk-column-name", wordsFor(this.steps[chosen.opens]).short),
      div("wk-tiles", ...column.tiles.map((tile) => tile.element)),
      div("wk-shape", ...size.map((part) => div("", part))),
    );
    return column;
  }

  newClasses(chosen) {
    const column = { ...chosen, step: this.steps[chosen.position], isClasses: true };
    const rows = [];
    column.tiles = Array.from({ length: this.classes }, (_, row) => {
      const tile = { row, channel: row, name: div("wb-name"), share: div(""), bar: create("span") };
      tile.element = create("button", { className: "wk-number wk-logit" });
      const text = div("wb-row", tile.name, tile.share);
      tile.probability = create("button", { className: "wk-probability", tabIndex: -1 }, text, div("wb-bar", tile.bar));
      tile.probability.onclick = () => this.onOpen(chosen.position + 1, tile.channel);
      tile.probability.onpointerenter = () => this.point(column, tile);
      tile.probability.onpointerleave = () => this.point();
      rows.push(div("wk-class", tile.element, tile.probability));
      return this.listen(column, tile);
    });
    const names = div("wk-column-name wk-class", div("", "Logit"), div("", "Probability"));
    column.element = div("wk-classes", div("wk-stage-name", "Output"), names, div("wk-tiles", ...rows));
    column.element.classList.toggle("wk-few", this.classes <= this.rows / 2);
    return column;
  }

  listen(column, tile) {
    const { element } = tile;
    const side = column.step.shape[0];
    const follow = (event) => {
      if (column.isClasses) return this.point(column, tile);
      if (!isList(column.step)) return this.point(column, tile, cellAt(event, element, side));
      const { width, height } = tile.canvas;
      const cell = cellAt(event, element, height, width);
      tile.channel = Math.min(cell.row * width + cell.column, side - 1);
      return this.point(column, tile);
    };
    const middle = { row: side >> 1, column: side >> 1 };
    Object.assign(element, { tabIndex: -1, onpointermove: follow, onpointerdown: follow });
    element.onfocus = () => element.matches(":focus-visible") && this.point(column, tile, middle);
    element.onpointerleave = element.onblur = () => this.point();
    element.onclick = () => this.onOpen(column.opens, tile.channel);
    return tile;
  }

  show(overview) {
    this.overview = overview;
    if (!this.columns || !overview) return;
    for (const { position, opens, step, tiles } of this.columns.slice(0, -1)) {
      const { channels, values } = overview.steps[position];
      const name = `${step.stage}, ${wordsFor(this.steps[opens]).name}`;
      for (const tile of tiles) {
        if (channels) {
          tile.channel = channels[tile.row];
          paint(tile.canvas, sliceOf(values, tile.row), values.shape[2], 127, paletteOf(step, tile.channel));
        } else {
          const across = Math.ceil(Math.sqrt(values.data.length / LIST_SLENDERNESS));
          const along = Math.ceil(values.data.length / across);
          paint(tile.canvas, values.data, this.isDownward ? along : across);
        }
        tile.element.ariaLabel = channels ? `${name}, ${channelName(this.steps[opens], tile.channel)}` : name;
      }
    }
    const peak = peakOf(overview.classes.map(({ logit }) => logit));
    for (const tile of this.columns.at(-1).tiles) {
      const { label, name, logit, probability } = overview.classes[tile.row];
      tile.channel = label;
      fill(tile.element, logit, peak, signed(logit, 1)).ariaLabel = `Logit of ${name}`;
      tile.name.textContent = tile.name.title = name;
      tile.share.textContent = tile.bar.style.width = percent(probability);
      tile.element.parentNode.classList.toggle("wk-answer", label === overview.answer);
    }
    if (this.selection) this.keepOneRow();
  }

  // With a step open, the diagram shrinks to one row.
  select(selection) {
    this.selection = selection;
    if (!this.columns) return;
    this.isDownward = this.isNarrow && !selection;
    this.body.classList.toggle("wk-one-row", Boolean(selection));
    this.body.classList.toggle("wk-downward", this.isDownward);
    this.show(this.overview);
    if (selection) this.keepOneRow();
    else this.drawWires();
    this.point();
  }

  keepOneRow() {
    const { position, channel } = this.selection;
    const current = this.columnOf(position);
    let hasChanged = false;
    for (const column of this.columns) {
      const isRelated = column.isClasses
        ? column === current
        : channelsOf(column.step) === channelsOf(this.steps[position]);
      const usual = column.isClasses ? this.overview?.answer : null;
      const kept = column.tiles.find((tile) => tile.channel === (isRelated ? channel : usual)) ?? column.tiles[0];
      hasChanged ||= column.kept !== kept;
      column.kept = kept;
      for (const tile of column.tiles) {
        (column.isClasses ? tile.element.parentNode : tile.element).classList.toggle("wk-kept", tile === kept);
      }
      column.element.classList.toggle("wk-current", column === current);
    }
    if (hasChanged || this.wiredFor !== this.selection) this.drawWires();
  }

  columnOf(position) {
    return this.columns.find((column) => column.position >= position) ?? this.columns.at(-1);
  }

  focus({ position, channel }) {
    const { tiles } = this.columnOf(position);
    this.moveFocusTo(tiles.find((tile) => tile.channel === channel) ?? tiles[0]);
  }

  // The lines into a tile, each with the tile that it comes from.
  linesInto(column, tile) {
    return column.feeds.flatMap(({ from, mixer }) => {
      const source = this.columnOf(from);
      const isSkip = this.columns.indexOf(source) < this.columns.indexOf(column) - 1;
      const isMixed = mixer !== undefined || isList(column.step);
      const strengths = this.overview?.steps[mixer]?.strengths;
      return source.tiles
        .filter(({ row }) => isMixed || row === tile.row)
        .map((feeder) => ({
          source,
          feeder,
          isSkip,
          from: feeder.element,
          to: tile.element,
          fromShare: isList(source.step) ? (tile.row + 0.5) / column.tiles.length : 0.5,
          toShare: isList(column.step) && !column.isClasses ? (feeder.row + 0.5) / source.tiles.length : 0.5,
          strength: strengths ? strengths.data[tile.row * strengths.shape[1] + feeder.row] / 127 : 0.5,
        }));
    });
  }

  drawWires() {
    this.wiredFor = this.selection;
    const tiles = this.columns.flatMap((column) => column.tiles);
    this.wires.measure(
      tiles.map((tile) => tile.element),
      this.isDownward,
    );
    // Going downward, wires to the classes would run through their names.
    const wired = this.isDownward ? this.columns.slice(0, -1) : this.columns;
    const lines = wired.flatMap((column) => column.tiles.flatMap((tile) => this.linesInto(column, tile)));
    const outermost = (column) => (this.selection ? column.kept : column.tiles[0]).element;
    const skips = this.columns.flatMap((column) =>
      this.linesInto(column, column.tiles[0])
        .filter((line) => line.isSkip && line.feeder.row === 0)
        .map((line) => ({ from: outermost(line.source), to: outermost(column) })),
    );
    this.wires.drawAll(
      lines.filter((line) => !line.isSkip),
      skips,
    );
    if (this.selection) {
      const { offsetLeft, offsetWidth } = this.columnOf(this.selection.position).element;
      this.element.scrollLeft = offsetLeft + (offsetWidth - this.element.clientWidth) / 2;
    }
  }

  // Without arguments, nothing is pointed at.
  point(column, tile, cell) {
    for (const each of this.lit ?? []) {
      each.element.classList.remove("wk-lit");
      each.marker?.hide();
    }
    const isPointing = Boolean(column && this.overview && !this.selection);
    const lines = isPointing ? this.linesInto(column, tile) : [];
    this.lit = isPointing ? [tile, ...lines.map((line) => line.feeder)] : [];
    this.body.classList.toggle("wk-pointing", isPointing);
    for (const each of this.lit) each.element.classList.add("wk-lit");
    this.wires.highlight(isPointing && column.isClasses ? this.pushesInto(tile, lines[0]) : lines);
    if (this.selection) return;
    if (!isPointing) return this.onPoint();
    const { field, shape } = column.step;
    if (field) {
      tile.marker.cover(ONE_CELL, cell, shape[0]);
      for (const { source, feeder } of lines) {
        feeder.marker.cover(fieldWithin(field, source.step.field), cell, source.step.shape[0]);
      }
    }
    this.onPoint(column.position, tile.channel, cell, column.opens);
  }

  // The inputs that push a class hardest, for or against.
  pushesInto(tile, line) {
    const { pushes } = this.overview.classes[tile.row];
    const { width, height } = line.feeder.canvas;
    const peak = peakOf(pushes.map(([, push]) => push));
    return pushes.map(([input, push]) => ({
      ...line,
      fromShare: this.isDownward ? ((input % width) + 0.5) / width : (Math.floor(input / width) + 0.5) / height,
      strength: Math.abs(push) / peak,
      sign: push,
    }));
  }

  moveFocus(event) {
    const at = this.columns.findIndex(({ tiles }) => tiles.some((tile) => tile.element === event.target));
    if (!ARROWS[event.key] || at < 0) return;
    event.preventDefault();
    const [rows, columns] = this.isDownward ? ARROWS[event.key].toReversed() : ARROWS[event.key];
    const row = this.columns[at].tiles.findIndex((tile) => tile.element === event.target);
    const { tiles, kept } = this.columns[clamp(at + columns, 0, this.columns.length - 1)];
    this.moveFocusTo(this.selection ? kept : tiles[clamp(row + rows, 0, tiles.length - 1)]);
  }

  // The diagram is one stop for the Tab key.
  moveFocusTo(target) {
    for (const { tiles } of this.columns) for (const tile of tiles) tile.element.tabIndex = tile === target ? 0 : -1;
    target.element.focus({ preventScroll: true });
  }
}
