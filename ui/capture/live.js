// Predictions that follow the camera or the drawing.

import { create, div, sleep } from "../browser/dom.js";
import { onEachFrame } from "../browser/frames.js";
import { bytesOf, oneAtATime, post } from "../browser/requests.js";
import { Viewfinder } from "./viewfinder.js";

const RETRY_MS = 1000;

export default class LivePrediction {
  constructor(data) {
    // One frame is in flight, and each is taken afresh, so a slow model drops frames.
    const refresh = oneAtATime(
      () => this.classify(),
      (error) => {
        this.viewfinder.say(error.message);
        return sleep(RETRY_MS);
      },
    );
    this.refresh = refresh;
    this.viewfinder = new Viewfinder(data, () => {
      refresh();
      onEachFrame(this.viewfinder.webcam, refresh);
    });
    this.heatmap = create("input", { type: "checkbox", onchange: refresh });
    this.viewfinder.controls.append(create("label", {}, this.heatmap, " Heatmap"));
    this.verdict = div("wb-verdict");
    this.mark = div("wb-flag", "Unfamiliar: this is unlike the training images");
    this.bars = create("div");
    this.results = create("div", {}, this.verdict, this.mark, this.bars);
    this.element = div("wb-camera wb-live", this.viewfinder.element, this.results);
    if (data.startsCamera && !this.viewfinder.isDrawing) this.viewfinder.webcam.start();
  }

  update(data) {
    const isOtherModel = data.url !== this.data?.url;
    this.data = data;
    this.viewfinder.usePaper(data.paper);
    this.viewfinder.resume();
    if (isOtherModel) this.refresh();
  }

  close() {
    this.viewfinder.webcam.stop();
  }

  async classify() {
    const { viewfinder } = this;
    if (!viewfinder.hasPicture) return this.show({ label: viewfinder.isDrawing ? "Draw in the square" : "", bars: [] });
    if (!this.bars.children.length) this.verdict.textContent = "Looking…";
    const taken = performance.now();
    const answer = await post(this.data.url + (this.heatmap.checked ? "?heatmap" : ""), bytesOf(viewfinder.frame()));
    viewfinder.say("");
    this.results.dataset.delay = performance.now() - taken;
    return viewfinder.hasPicture && this.show(answer);
  }

  show({ label, unfamiliar, bars, heatmap, resize }) {
    const { overlay } = this.viewfinder;
    this.verdict.textContent = label;
    this.mark.style.visibility = unfamiliar ? "visible" : "hidden";
    overlay.hidden = !heatmap;
    if (heatmap) Object.assign(overlay, { src: heatmap }).dataset.resize = resize;
    while (this.bars.children.length > bars.length) this.bars.lastChild.remove();
    bars.forEach(([name, probability], position) => {
      const row = this.bars.children[position] ?? this.bars.appendChild(this.newBar());
      const [title, figure, fill] = row.querySelectorAll("span");
      title.textContent = name;
      figure.textContent = fill.style.width = `${Math.round(100 * probability)}%`;
    });
  }

  newBar() {
    const text = div("wb-row", create("span", { className: "wb-name" }), create("span"));
    return create("p", {}, text, div("wb-bar", create("span")));
  }
}
