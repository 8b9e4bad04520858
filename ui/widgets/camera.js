// The webcam: records bursts into classes, or shows live predictions.
// The markup that it is given is escaped already.

const FRAME_SHORT_SIDE = 256;
const RECORDING_GAP_MS = 100;
const FEWEST_FRAMES = 3;
const DOUBLE_CLICK_MS = 700;
const LIVE_GAP_MS = 50;
const PROBLEMS = {
  insecure: "Browsers allow a camera only on HTTPS or localhost, and this address is neither.",
  NotAllowedError: "The camera was refused. Allow it in the address bar, and press Start again.",
  NotFoundError: "No camera was found. Plug one in, and press Start again.",
  other: "The camera did not start. Close other programs that use it, and press Start again.",
  lost: "The camera was disconnected. Press Start when it is back.",
};

const create = (name, fields = {}, ...children) => {
  const element = Object.assign(document.createElement(name), fields);
  element.append(...children);
  return element;
};
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function post(address, body) {
  const request = { method: "POST", body, headers: { "X-Workbench": "1" } };
  const response = await fetch(address, request).catch(() => {
    throw new Error("The app is not answering. Check that it is still running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

class Camera {
  constructor(onChange) {
    this.onChange = onChange;
    this.canvas = create("canvas");
    this.video = create("video", { muted: true, playsInline: true, autoplay: true });
    this.overlay = create("img", { hidden: true, alt: "Heatmap" });
    this.screen = create("div", { className: "wb-screen wb-mirrored" }, this.video, this.overlay);
    this.video.onresize = () =>
      this.screen.style.setProperty("--shape", this.video.videoWidth / this.video.videoHeight || 4 / 3);
    this.button = create("button", { onclick: () => (this.stream ? this.stop() : this.start()) });
    this.devices = create("select", { ariaLabel: "Camera", onchange: () => this.start() });
    // Only the preview is mirrored: frames are drawn from the video itself.
    const mirror = create("input", { type: "checkbox", checked: true });
    mirror.onchange = () => this.screen.classList.toggle("wb-mirrored", mirror.checked);
    this.controls = create("div", { className: "wb-controls" }, this.button, this.devices);
    this.controls.append(create("label", {}, mirror, " Mirror"));
    this.message = create("div", { className: "wb-flag", role: "alert", hidden: true });
    this.element = create("div", {}, this.screen, this.controls, this.message);
    this.paint();
  }

  say(text) {
    Object.assign(this.message, { textContent: text, hidden: !text });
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
      this.devices.replaceChildren();
      return attempt === this.attempt && this.fail(error.name);
    }
    this.say("");
    this.paint();
    return this.onChange();
  }

  fail(problem) {
    this.stop();
    this.say(`${PROBLEMS[problem] ?? PROBLEMS.other} ${this.otherwise}`);
  }

  stop() {
    this.attempt = {};
    this.stream?.getTracks().forEach((track) => track.stop());
    this.stream = this.video.srcObject = null;
    this.overlay.hidden = true;
    this.paint();
    this.onChange();
  }

  // The same for recording and predicting, so that the model sees what it learnt from.
  frame() {
    const { videoWidth: width, videoHeight: height } = this.video;
    const scale = Math.min(1, FRAME_SHORT_SIDE / Math.min(width, height));
    Object.assign(this.canvas, { width: width * scale, height: height * scale });
    this.canvas.getContext("2d").drawImage(this.video, 0, 0, this.canvas.width, this.canvas.height);
    return this.canvas.toDataURL("image/jpeg", 0.9);
  }
}

class Recorder {
  constructor() {
    this.camera = new Camera(() => this.enable());
    this.rows = new Map();
    this.sending = Promise.resolve();
    this.list = create("div");
    this.element = create("div", { className: "wb-camera" }, this.camera.element, this.list);
  }

  update(data, tell) {
    const sameDataset = data.url === this.data?.url;
    Object.assign(this, { data, tell });
    const names = data.classes.map(({ name }) => name);
    for (const [name, row] of this.rows) {
      if (sameDataset && names.includes(name)) continue;
      this.rows.delete(name);
      row.element.remove();
    }
    // Rows are kept, since one may be held down just now.
    data.classes.forEach(({ name, total, html }, position) => {
      if (!this.rows.has(name)) {
        this.rows.set(name, this.newRow(name));
        this.list.insertBefore(this.rows.get(name).element, this.list.children[position] ?? null);
      }
      const row = this.rows.get(name);
      row.total.textContent = total;
      if (row.html !== html) row.stored.innerHTML = row.html = html;
      for (const strip of row.arriving.querySelectorAll("[data-stored]")) strip.remove();
    });
    this.enable();
  }

  enable() {
    if (!this.camera.stream) this.release?.();
    for (const { hold } of this.rows.values()) hold.disabled = !this.camera.stream;
  }

  newRow(name) {
    const hold = create("button", { className: "wb-button wb-primary wb-hold" }, "Hold to record");
    const row = { hold, total: create("span", { className: "wb-note" }) };
    Object.assign(row, { arriving: create("div"), stored: create("div") });
    hold.ariaLabel = `Hold to record ${name}`;
    hold.onpointerdown = (event) => {
      hold.setPointerCapture(event.pointerId);
      if (event.button === 0) this.record(name, row);
    };
    hold.onkeydown = (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      if (!event.repeat) this.record(name, row);
    };
    hold.onlostpointercapture = hold.onkeyup = () => this.release?.();
    hold.onblur = () => hold.ariaPressed === "true" && this.release?.();
    hold.oncontextmenu = (event) => event.preventDefault(); // A long touch would open it.
    row.stored.onclick = ({ target }) => {
      const button = target.closest("button");
      // After a deletion the next burst slides under the pointer, where a double click lands.
      if (!button || performance.now() - row.burstDeletedAt < DOUBLE_CLICK_MS) return;
      if (!button.querySelector("img")) row.burstDeletedAt = performance.now();
      this.tell("deleted", button.value);
    };
    const title = create("div", { className: "wb-name" }, create("b", {}, name), " ", row.total);
    const top = create("div", { className: "wb-row" }, title, hold);
    row.element = create("div", { className: "wb-card" }, top, row.arriving, row.stored);
    return row;
  }

  record(label, row) {
    if (this.release || !this.camera.stream) return;
    const [frames, address, strip] = [[], this.data.url, create("div", { className: "wb-burst" })];
    const capture = () => {
      frames.push(this.camera.frame());
      strip.prepend(create("img", { src: frames.at(-1), className: "wb-picture", alt: "" }));
      if (frames.length >= this.data.most) this.release();
    };
    const timer = setInterval(capture, RECORDING_GAP_MS);
    this.release = () => {
      clearInterval(timer);
      this.release = row.hold.ariaPressed = null;
      if (frames.length < FEWEST_FRAMES) {
        strip.remove();
        this.camera.say("Keep the button held down for a few seconds.");
        return;
      }
      this.sending = this.sending.then(() => this.send(address, { label, frames }, strip));
    };
    row.hold.ariaPressed = "true";
    row.arriving.prepend(strip);
    capture();
  }

  async send(address, burst, strip) {
    try {
      await post(address, JSON.stringify(burst));
      this.camera.say("");
      strip.dataset.stored = "";
      this.tell("recorded", Date.now());
    } catch (error) {
      this.camera.say(error.message);
      const again = create("button", { className: "wb-note" }, "Not saved: try again");
      const discard = create("button", { className: "wb-note" }, "Discard");
      discard.onclick = () => strip.remove();
      again.onclick = () => {
        again.remove();
        discard.remove();
        this.send(address, burst, strip);
      };
      strip.prepend(again, discard);
    }
  }
}

class LivePrediction {
  constructor() {
    this.camera = new Camera(() => this.follow());
    this.heatmap = create("input", { type: "checkbox" });
    this.camera.controls.append(create("label", {}, this.heatmap, " Heatmap"));
    this.verdict = create("div", { className: "wb-verdict" });
    this.mark = create("div", { className: "wb-flag" }, "Unfamiliar: this is unlike its training images");
    this.bars = create("div");
    this.results = create("div", {}, this.verdict, this.mark, this.bars);
    this.element = create("div", { className: "wb-camera wb-live" }, this.camera.element, this.results);
    this.follow();
  }

  update(data) {
    this.data = data;
  }

  // One frame is in flight, and each is taken afresh, so a slow model drops frames.
  async follow() {
    const { stream } = this.camera;
    this.show({ label: stream ? "Looking…" : "", bars: [] });
    while (stream && stream === this.camera.stream) {
      const [taken, pause] = [performance.now(), sleep(LIVE_GAP_MS)];
      try {
        if (document.hidden) {
          await sleep(500);
          continue;
        }
        const bytes = Uint8Array.from(atob(this.camera.frame().split(",")[1]), (c) => c.charCodeAt(0));
        const answer = await post(this.data.url + (this.heatmap.checked ? "?heatmap" : ""), bytes);
        if (stream !== this.camera.stream) return;
        this.camera.say("");
        this.show(answer);
        this.results.dataset.delay = performance.now() - taken;
      } catch (error) {
        if (stream === this.camera.stream) this.camera.say(error.message);
        await sleep(1000);
      }
      await pause;
    }
  }

  show({ label, unfamiliar, bars, heatmap, resize }) {
    this.verdict.textContent = label;
    this.mark.style.visibility = unfamiliar ? "visible" : "hidden";
    this.camera.overlay.hidden = !heatmap;
    if (heatmap) Object.assign(this.camera.overlay, { src: heatmap }).dataset.resize = resize;
    while (this.bars.children.length > bars.length) this.bars.lastChild.remove();
    bars.forEach(([name, probability], position) => {
      const row = this.bars.children[position] ?? this.bars.appendChild(this.newBar());
      const [title, figure, fill] = row.querySelectorAll("span");
      title.textContent = name;
      figure.textContent = fill.style.width = `${Math.round(100 * probability)}%`;
    });
  }

  newBar() {
    const text = create("div", { className: "wb-row" }, create("span", { className: "wb-name" }), create("span"));
    return create("p", {}, text, create("div", { className: "wb-bar" }, create("span")));
  }
}

// Kept on the window, so that the video plays on even if a rerun mounts the component afresh.
export default function ({ data, parentElement, setTriggerValue }) {
  const views = (window.cameraViews ??= {});
  const view = (views[data.mode] ??= data.mode === "live" ? new LivePrediction() : new Recorder());
  view.camera.otherwise = data.otherwise;
  view.update(data, setTriggerValue);
  if (view.element.parentNode !== parentElement) {
    parentElement.append(view.element);
    if (view.camera.stream) view.camera.video.play();
  }
  return () =>
    setTimeout(() => {
      if (!view.element.isConnected) view.camera.stop();
    }, 300);
}
