// The picture that goes in: an example, an upload, a drawing or the camera.

import { button, create, div, prefersStillness, sleep, svg } from "../browser/dom.js";
import { onEachFrame } from "../browser/frames.js";
import { Pad } from "../browser/pad.js";
import { bytesOf, request } from "../browser/requests.js";
import { Webcam } from "../browser/webcam.js";
import { Marker } from "./paint.js";

const MODES = { pictures: "Pictures", draw: "Draw", camera: "Camera" };
const DEMONSTRATION =
  "M72 58C100 30 160 38 152 76C147 98 122 106 102 109C140 104 166 124 158 154C149 190 92 194 66 168";
const DEMONSTRATION_STEPS = 24;
const DEMONSTRATION_GAP_MS = 45;

export class Source {
  constructor({ modes, paper, demonstrate }, onChange, onProblem) {
    Object.assign(this, { onChange, onProblem, marker: new Marker() });
    this.pad = new Pad({ paper, onChange, onStart: () => this.endDemonstration() });
    this.webcam = new Webcam(() => onEachFrame(this.webcam, onChange), onProblem);
    this.seen = create("img", { alt: "What the network sees", hidden: true });
    this.heatmap = create("img", { alt: "Heatmap", className: "wk-heatmap", hidden: true });
    this.screen = div("wk-screen", this.pad.canvas, this.seen, this.heatmap, this.marker.element);

    const chooser = create("input", { type: "file", hidden: true, ariaLabel: "Your own picture" });
    chooser.onchange = () => {
      if (chooser.files.length) this.use(chooser.files[0]);
      chooser.value = "";
    };
    this.examples = div("wk-examples");
    const clear = button("Clear", () => {
      this.endDemonstration();
      this.pad.clear();
    });
    this.panels = {
      pictures: div(
        "wk-controls",
        this.examples,
        button("Your own picture", () => chooser.click()),
        chooser,
      ),
      draw: div("wk-controls", clear),
      camera: div("wk-controls", this.webcam.button, this.webcam.devices),
    };
    this.tabs = modes.map((mode) => button(MODES[mode], () => this.setMode(mode), { value: mode }));
    const tabs = modes.length > 1 ? div("wb-modes", ...this.tabs) : null;
    this.element = div("wk-source", tabs, this.screen, ...Object.values(this.panels));
    this.mode = modes[0];
    if (demonstrate) this.demonstrate();
  }

  setMode(mode) {
    this.mode = mode;
    for (const tab of this.tabs) tab.ariaPressed = tab.value === mode;
    for (const [name, panel] of Object.entries(this.panels)) panel.hidden = name !== mode;
    this.pad.canvas.hidden = mode !== "draw";
    this.seen.hidden = true;
    if (mode === "camera") this.webcam.start();
    else this.webcam.stop();
    this.onChange();
  }

  // Each has an `address` and a `name`. The first is shown at once.
  offer(examples) {
    const key = examples.map(({ address }) => address).join();
    if (key === this.offered) return;
    const isFirst = this.offered === undefined;
    this.offered = key;
    const buttons = examples.map(({ address, name }) => {
      const element = create("button", { title: name }, create("img", { src: address, alt: name }));
      element.onclick = () =>
        this.use(
          request(address).then((response) => response.blob()),
          element,
        );
      return element;
    });
    this.examples.replaceChildren(...buttons);
    buttons[0]?.click();
    if (isFirst) this.setMode(buttons.length || this.mode !== "pictures" ? this.mode : "draw");
  }

  use(picture, pressed) {
    this.chosen = picture;
    for (const element of this.examples.children) element.ariaPressed = element === pressed;
    this.onChange();
  }

  // The file to post, if there is one.
  async picture() {
    if (this.mode === "draw") return bytesOf(this.pad.picture());
    if (this.mode === "pictures") return this.chosen;
    return this.webcam.stream && this.webcam.video.videoWidth ? bytesOf(this.webcam.frame()) : undefined;
  }

  showSeen(address) {
    Object.assign(this.seen, { src: address, hidden: false });
  }

  // It draws a 3, so that the screen is alive before anybody touches it.
  async demonstrate() {
    const path = svg("path", { d: DEMONSTRATION });
    const pointAt = (step) => {
      const { x, y } = path.getPointAtLength((path.getTotalLength() * step) / DEMONSTRATION_STEPS);
      return [x, y];
    };
    this.isDemonstration = true;
    await sleep(0);
    this.pad.pen = pointAt(0);
    for (let step = 1; step <= DEMONSTRATION_STEPS && this.isDemonstration; step++) {
      this.pad.lineTo(pointAt(step));
      if (!prefersStillness()) await sleep(DEMONSTRATION_GAP_MS);
    }
  }

  endDemonstration() {
    if (this.isDemonstration) this.pad.wipe();
    this.isDemonstration = false;
  }

  close() {
    this.isDemonstration = false;
    this.webcam.stop();
  }
}
