// A network learning: live while it trains, and afterwards as a replay that is tied to the curves.

import { button, clamp, create, div, sleep } from "../browser/dom.js";
import { get, oneAtATime } from "../browser/requests.js";
import { paint, peakOf } from "../walk/paint.js";
import { classMark, ImageMap } from "./image_map.js";

const PICTURES = 12;
const NAMED_CLASSES = 16;
const REPLAY_MS = 8000;
const SLOWEST_FRAME_MS = 300;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MAP_HELP = "Each dot is a validation image, in the colour of its class. Each class pulls it by its probability.";

const onCircle = (angle, radius) => [radius * Math.cos(angle), radius * Math.sin(angle)];

// The classes take turns, so that each is among the pictures.
function chooseVaried(images) {
  const seen = new Map();
  const turns = images.map(({ label }) => seen.set(label, (seen.get(label) ?? 0) + 1).get(label));
  return [...images.keys()].sort((a, b) => turns[a] - turns[b]).slice(0, PICTURES);
}

// A filter on a colour picture is shown in colour, with grey for a weight of zero.
function paintFilter(canvas, filter) {
  const [weights, side] = [filter.flat(2), filter.length];
  const peak = peakOf(weights);
  if (weights.length === side * side) return paint(canvas, weights, side, peak);
  const bytes = filter.flat().flatMap((colour) => [...colour.map((weight) => 127.5 * (1 + weight / peak)), 255]);
  Object.assign(canvas, { width: side, height: side });
  return canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(bytes), side), 0, 0);
}

export default class Learning {
  constructor() {
    Object.assign(this, { snapshots: [], offset: 0, shown: -1 });
    this.element = create("div", { className: "ln" });
    this.load = oneAtATime(
      () => this.loadNew(),
      (error) => this.moment?.replaceChildren(error.message),
    );
    this.followChart = ({ detail: { name, x } }) => {
      if (name !== this.data.chart || this.data.isLive || this.isPlaying || !this.map) return;
      const gaps = this.snapshots.map(({ epoch }) => Math.abs(epoch - x));
      this.show(gaps.indexOf(Math.min(...gaps)));
    };
    window.addEventListener("chart-point", this.followChart);
  }

  update(data) {
    const hasChanged = data.size !== this.data?.size || data.isLive !== this.data.isLive;
    this.data = data;
    if (hasChanged) this.load();
  }

  close() {
    this.isPlaying = false;
    this.map?.close();
    window.removeEventListener("chart-point", this.followChart);
  }

  async loadNew() {
    const answer = await get(`${this.data.url}?from=${this.offset}`);
    this.offset = answer.next;
    for (const snapshot of answer.snapshots) {
      // Whatever a killed worker did after its last checkpoint was done again.
      this.snapshots = [...this.snapshots.filter(({ epoch }) => epoch < snapshot.epoch), snapshot];
    }
    if (answer.images) this.build(answer);
    if (!this.map) return;
    this.isPlaying = false;
    this.slider.max = this.snapshots.length - 1;
    this.replay.classList.toggle("ln-live", this.data.isLive);
    this.show(this.snapshots.length - 1);
  }

  build({ images, classes, colours }) {
    Object.assign(this, { images, classes });
    this.map = new ImageMap({ images, colours }, (number) => [classes[images[number].label], this.guessFor(number)]);
    // Each class has a fixed place on a circle, so the map never turns or jumps.
    const scatter = clamp(0.6 * Math.sin(Math.PI / classes.length), 0.08, 0.36);
    const angleOf = (label) => Math.PI + (2 * Math.PI * label) / classes.length;
    this.anchors = classes.map((_, label) => onCircle(angleOf(label), 0.96 - scatter));
    this.scatter = images.map((_, i) => onCircle(i * GOLDEN_ANGLE, scatter * Math.sqrt((i + 0.5) / images.length)));
    const named = classes.length <= NAMED_CLASSES ? [...classes.keys()] : [];
    const names = named.map((label) => {
      const name = div("ln-anchor wb-name", classMark(label, colours), " ", classes[label]);
      const [x, y] = onCircle(angleOf(label), 1);
      const shift = (along) => `${-50 + 50 * clamp(4 * along, -1, 1)}%`;
      Object.assign(name.style, { left: `${50 + 48 * x}%`, top: `${50 + 48 * y}%` });
      name.style.translate = `${shift(x)} ${-50 + 50 * y}%`;
      return name;
    });
    this.map.element.prepend(...names);

    this.pictures = chooseVaried(images).map((number) => {
      const { url, label } = images[number];
      const picture = url ? create("img", { src: url, alt: classes[label] }) : div("wb-name", classes[label]);
      picture.classList.add("wb-picture");
      const guess = div("wb-name");
      return { number, guess, element: div("ln-picture", picture, guess) };
    });
    this.filters = this.snapshots[0].filters.map(() => create("canvas", { role: "img", ariaLabel: "A filter" }));
    [this.score, this.moment] = [div("ln-title"), div("ln-moment")];
    this.slider = create("input", { type: "range", min: 0, ariaLabel: "Moment of training" });
    this.slider.oninput = () => {
      this.isPlaying = false;
      this.show(this.slider.valueAsNumber);
    };
    this.replay = div(
      "ln-replay",
      button("Replay", () => this.play()),
      this.slider,
      this.moment,
    );
    const answers = div("ln-answers", this.score, div("ln-dozen", ...this.pictures.map(({ element }) => element)));
    const filters = div("ln-first", div("ln-title", "First filters"), div("ln-filters", ...this.filters));
    const map = create("div", { className: "ln-pulled" }, this.map.element);
    const title = create("div", { className: "ln-title", title: MAP_HELP }, "Each image moves towards its guess");
    this.element.replaceChildren(
      this.replay,
      div("ln-panels", answers, this.filters.length ? filters : null, div("ln-beside", title, map)),
    );
  }

  guessFor(number) {
    const { guesses, percents } = this.snapshots[this.shown];
    return `Guess: ${this.classes[guesses[number][0]]}, ${percents[number][0]}%`;
  }

  show(position) {
    const { epoch, guesses, percents, filters } = this.snapshots[position];
    this.shown = this.slider.value = position;
    const isRight = (number) => guesses[number][0] === this.images[number].label;
    for (const { number, guess, element } of this.pictures) {
      guess.textContent = `${isRight(number) ? "✓" : "✗"} ${this.classes[guesses[number][0]]}`;
      element.title = `${this.classes[this.images[number].label]}. ${this.guessFor(number)}`;
      element.classList.toggle("ln-right", isRight(number));
    }
    const right = this.pictures.filter(({ number }) => isRight(number)).length;
    this.score.textContent = `Guesses on validation: ${right} of ${this.pictures.length} right`;
    for (const [i, canvas] of this.filters.entries()) paintFilter(canvas, filters[i]);
    const placeOf = (number) =>
      this.scatter[number].map((offset, axis) => {
        const pulls = guesses[number].map((label, rank) => (this.anchors[label][axis] * percents[number][rank]) / 100);
        return (1 + pulls.reduce((total, pull) => total + pull, offset)) / 2;
      });
    this.map.moveTo(this.images.map((_, number) => placeOf(number)));
    const text = epoch ? `Epoch ${Number(epoch.toFixed(epoch < 1 ? 2 : 1))}` : "Untrained";
    this.moment.textContent = this.slider.ariaValueText = text;
    const isLatest = position === this.snapshots.length - 1;
    // It is kept, and not only sent, because the chart can be drawn later than the replay.
    window.chartMarks = { [this.data.chart]: isLatest ? null : epoch };
    window.dispatchEvent(new Event("chart-mark"));
  }

  async play() {
    const playing = {};
    this.isPlaying = playing;
    for (let position = 0; position < this.snapshots.length && this.isPlaying === playing; position++) {
      this.show(position);
      await sleep(position ? Math.min(REPLAY_MS / this.snapshots.length, SLOWEST_FRAME_MS) : 3 * SLOWEST_FRAME_MS);
    }
    if (this.isPlaying === playing) this.isPlaying = false;
  }
}
