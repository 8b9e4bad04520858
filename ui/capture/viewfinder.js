// Where pictures come from: the webcam or, for rooms without cameras, the drawing pad.

import { button, create, div } from "../browser/dom.js";
import { Pad } from "../browser/pad.js";
import { Webcam } from "../browser/webcam.js";

// Whoever recorded drawings wants to predict drawings too, so the choice outlasts the page.
const CHOICE = "isDrawing";

export class Viewfinder {
  // `onChange` is called when the camera starts or stops, and when the drawing or the choice changes.
  constructor({ otherwise }, onChange) {
    const onCamera = () => {
      this.overlay.hidden = true;
      onChange();
    };
    this.webcam = new Webcam(onCamera, (problem) => {
      this.problem = problem && `${problem} ${otherwise}`;
      this.say("");
    });
    this.pad = new Pad({ onChange });
    const { video } = this.webcam;
    this.overlay = create("img", { hidden: true, alt: "Heatmap" });
    this.placeholder = div("wb-camera-off", "The camera is off");
    this.picture = div("wb-screen", video, this.pad.canvas, this.overlay);
    this.notice = create("div", { className: "wb-countdown", role: "timer", hidden: true });
    this.screen = div("wb-viewfinder", this.placeholder, this.picture, this.notice);
    video.onresize = () => this.paint();
    // Only the preview is mirrored: frames are drawn from the video itself.
    this.mirror = create("input", { type: "checkbox", checked: true, onchange: () => this.paint() });
    this.modes = ["Camera", "Draw"].map((name) => button(name, () => this.choose(name === "Draw")));
    this.ofCamera = [this.webcam.button, create("label", {}, this.mirror, " Mirror")];
    this.clear = button("Clear", () => this.pad.clear());
    const [start, mirror] = this.ofCamera;
    this.controls = div("wb-controls", div("wb-modes", ...this.modes), start, this.webcam.devices, mirror, this.clear);
    this.message = create("div", { className: "wb-flag", role: "alert", hidden: true });
    this.element = create("div", {}, this.screen, this.controls, this.message);
    this.isDrawing = sessionStorage.getItem(CHOICE) === "true";
    this.paint();
  }

  choose(isDrawing) {
    this.isDrawing = isDrawing;
    sessionStorage.setItem(CHOICE, isDrawing);
    this.problem = "";
    this.say("");
    this.webcam.stop();
    this.paint();
  }

  paint() {
    const { isDrawing } = this;
    const { video, devices } = this.webcam;
    for (const element of [video, ...this.ofCamera]) element.hidden = isDrawing;
    for (const element of [this.pad.canvas, this.clear]) element.hidden = !isDrawing;
    devices.hidden = isDrawing || devices.length < 2;
    [this.modes[0].ariaPressed, this.modes[1].ariaPressed] = [!isDrawing, isDrawing];
    this.picture.classList.toggle("wb-mirrored", !isDrawing && this.mirror.checked);
    this.screen.style.setProperty("--shape", isDrawing ? 1 : video.videoWidth / video.videoHeight || 4 / 3);
  }

  usePaper(paper) {
    if (paper === this.pad.paper) return;
    this.pad.paper = paper;
    this.pad.clear();
  }

  // The camera's problem stays until it is solved, though a burst is saved meanwhile.
  say(news) {
    const text = news || this.problem || "";
    Object.assign(this.message, { textContent: text, hidden: !text });
  }

  // In large letters, over the preview.
  announce(text) {
    Object.assign(this.notice, { textContent: text, hidden: !text });
  }

  get hasPicture() {
    return this.isDrawing ? !this.pad.isBlank : Boolean(this.webcam.stream);
  }

  frame() {
    return this.isDrawing ? this.pad.canvas.toDataURL("image/jpeg", 0.95) : this.webcam.frame();
  }

  // A video pauses when its element is moved.
  resume() {
    if (this.webcam.stream && this.webcam.video.paused) this.webcam.video.play();
  }
}
