// The webcam's stream, with a button to start and stop it and a menu of cameras.

import { button, create } from "./dom.js";

const FRAME_SHORT_SIDE = 256;
const PROBLEMS = {
  insecure: "Browsers allow a camera only on HTTPS or localhost, and this address is neither.",
  NotAllowedError: "The camera was refused. Allow it in the address bar, and press Start again.",
  NotFoundError: "No camera was found. Plug one in, and press Start again.",
  other: "The camera did not start. Close other programs that use it, and press Start again.",
  lost: "The camera was disconnected. Press Start when it is back.",
};

export class Webcam {
  // `onChange` is called when it starts or stops. `onProblem` gets a sentence, or "" once it works.
  constructor(onChange, onProblem) {
    Object.assign(this, { onChange, onProblem });
    this.canvas = create("canvas");
    this.video = create("video", { muted: true, playsInline: true, autoplay: true });
    this.button = button("", () => (this.stream ? this.stop() : this.start()));
    this.devices = create("select", { ariaLabel: "Camera", onchange: () => this.start() });
    this.paint();
  }

  paint() {
    this.button.textContent = this.stream ? "Stop the camera" : "Start the camera";
    this.button.className = this.stream ? "wb-button" : "wb-button wb-primary";
    this.devices.hidden = this.devices.length < 2;
  }

  async start() {
    this.stop();
    const attempt = this.attempt;
    if (!navigator.mediaDevices) return this.fail("insecure");
    try {
      const deviceId = this.devices.value ? { exact: this.devices.value } : undefined;
      const stream = await navigator.mediaDevices.getUserMedia({ video: { deviceId, width: 640 } });
      const [track] = stream.getTracks();
      if (attempt !== this.attempt) return track.stop(); // Stopped, or left, while it was asking.
      track.onended = () => this.fail("lost");
      this.stream = this.video.srcObject = stream;
      await this.video.play();
      const all = await navigator.mediaDevices.enumerateDevices();
      const cameras = all.filter((device) => device.kind === "videoinput");
      this.devices.replaceChildren(...cameras.map((each) => new Option(each.label, each.deviceId)));
      this.devices.value = track.getSettings().deviceId;
    } catch (error) {
      return attempt === this.attempt && this.fail(error.name);
    }
    this.onProblem("");
    this.paint();
    return this.onChange();
  }

  fail(problem) {
    this.devices.replaceChildren(); // The chosen one may be gone, so the next start takes any.
    this.stop();
    this.onProblem(PROBLEMS[problem] ?? PROBLEMS.other);
  }

  stop() {
    this.attempt = {};
    for (const track of this.stream?.getTracks() ?? []) track.stop();
    this.stream = this.video.srcObject = null;
    this.paint();
    this.onChange();
  }

  // As a data address. The same for recording and predicting, so that the model sees what it learnt from.
  frame() {
    const { videoWidth: width, videoHeight: height } = this.video;
    const scale = Math.min(1, FRAME_SHORT_SIDE / Math.min(width, height));
    Object.assign(this.canvas, { width: width * scale, height: height * scale });
    this.canvas.getContext("2d").drawImage(this.video, 0, 0, this.canvas.width, this.canvas.height);
    return this.canvas.toDataURL("image/jpeg", 0.9);
  }
}
