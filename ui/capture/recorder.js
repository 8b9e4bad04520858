// Records bursts of camera frames, or single drawings, into classes.
// The markup that it is given is escaped already.

import { button, create, div } from "../browser/dom.js";
import { post } from "../browser/requests.js";
import { Viewfinder } from "./viewfinder.js";

const RECORDING_GAP_MS = 100;
const FEWEST_FRAMES = 3;
const DOUBLE_CLICK_MS = 700;
const COUNTDOWN_SECONDS = 3;
const HANDS_FREE_FRAMES = 40;

const thumbnail = (frame) => create("img", { src: frame, className: "wb-picture", alt: "" });

export default class Recorder {
  constructor(data) {
    this.rows = new Map();
    this.viewfinder = new Viewfinder(data, () => this.enable());
    this.sending = Promise.resolve();
    this.hint = div("wb-hint");
    this.list = create("div", {}, this.hint);
    this.element = div("wb-camera", this.viewfinder.element, this.list);
  }

  update(data, tell) {
    const sameDataset = data.url === this.data?.url;
    Object.assign(this, { data, tell });
    this.hint.textContent = data.hint;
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
        this.list.insertBefore(this.rows.get(name).element, this.list.children[position]);
      }
      const row = this.rows.get(name);
      row.total.textContent = total;
      if (row.html !== html) row.stored.innerHTML = row.html = html;
      for (const strip of row.arriving.querySelectorAll("[data-stored]")) strip.remove();
    });
    this.viewfinder.usePaper(data.paper);
    this.viewfinder.resume();
    this.enable();
  }

  close() {
    this.viewfinder.webcam.stop();
  }

  enable() {
    const { hasPicture, isDrawing, webcam } = this.viewfinder;
    if (!webcam.stream) this.release?.();
    for (const { hold, countdown, add } of this.rows.values()) {
      hold.disabled = countdown.disabled = add.disabled = !hasPicture;
      hold.hidden = countdown.hidden = isDrawing;
      add.hidden = !isDrawing;
    }
  }

  newRow(name) {
    const row = { name, total: create("span", { className: "wb-note" }), arriving: div(""), stored: div("") };
    const primary = "wb-button wb-primary";
    row.add = button("Add the drawing", () => this.addDrawing(row), {
      className: primary,
      ariaLabel: `Add the drawing to ${name}`,
    });
    row.countdown = button("Countdown", () => (this.release ? this.release() : this.countDown(row)), {
      ariaLabel: `Countdown for ${name}`,
      title: "Counts down from 3 and then records for four seconds, so that both hands are free.",
    });
    const hold = button("Hold to record", null, {
      className: `${primary} wb-hold`,
      ariaLabel: `Hold to record ${name}`,
    });
    row.hold = hold;
    hold.onpointerdown = (event) => {
      hold.setPointerCapture(event.pointerId);
      if (event.button === 0) this.record(row, hold, this.data.most);
    };
    hold.onkeydown = (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      if (!event.repeat) this.record(row, hold, this.data.most);
    };
    hold.onlostpointercapture =
      hold.onkeyup =
      hold.onblur =
        () => {
          if (hold.ariaPressed === "true") this.release();
        };
    hold.oncontextmenu = (event) => event.preventDefault(); // A long touch would open it.
    row.stored.onclick = ({ target }) => {
      const pressed = target.closest("button");
      // After a deletion the next burst slides under the pointer, where a double click lands.
      if (!pressed || performance.now() - row.burstDeletedAt < DOUBLE_CLICK_MS) return;
      if (!pressed.querySelector("img")) row.burstDeletedAt = performance.now();
      this.tell("deleted", pressed.value);
    };
    const title = div("wb-name", create("b", {}, name), " ", row.total);
    const top = div("wb-row", title, div("wb-record-buttons", row.countdown, hold, row.add));
    row.element = div("wb-card", top, row.arriving, row.stored);
    return row;
  }

  addDrawing(row) {
    const frame = this.viewfinder.frame();
    const strip = div("wb-burst", thumbnail(frame));
    row.arriving.prepend(strip);
    this.viewfinder.pad.clear();
    this.store(this.data.url, { label: row.name, frames: [frame] }, strip);
  }

  // `release` ends whatever is going on, here the countdown.
  countDown(row) {
    let seconds = COUNTDOWN_SECONDS;
    const timer = setInterval(() => {
      seconds -= 1;
      if (seconds) return this.viewfinder.announce(seconds);
      this.release();
      return this.record(row, row.countdown, HANDS_FREE_FRAMES);
    }, 1000);
    this.release = () => {
      clearInterval(timer);
      this.release = row.countdown.ariaPressed = null;
      this.viewfinder.announce("");
    };
    row.countdown.ariaPressed = "true";
    this.viewfinder.announce(seconds);
  }

  record(row, pressed, mostFrames) {
    if (this.release || !this.viewfinder.webcam.stream) return;
    const [frames, address, strip] = [[], this.data.url, div("wb-burst")];
    const capture = () => {
      frames.push(this.viewfinder.frame());
      strip.prepend(thumbnail(frames.at(-1)));
      if (frames.length >= mostFrames) this.release();
    };
    const timer = setInterval(capture, RECORDING_GAP_MS);
    this.release = () => {
      clearInterval(timer);
      this.release = pressed.ariaPressed = null;
      this.viewfinder.screen.classList.remove("wb-recording");
      if (frames.length >= FEWEST_FRAMES) return this.store(address, { label: row.name, frames }, strip);
      strip.remove();
      return this.viewfinder.say("Keep the button held down for a few seconds, or use Countdown.");
    };
    pressed.ariaPressed = "true";
    this.viewfinder.screen.classList.add("wb-recording");
    row.arriving.prepend(strip);
    capture();
  }

  // One after another, so that they are stored in order.
  store(address, burst, strip) {
    this.sending = this.sending.then(() => this.send(address, burst, strip));
  }

  async send(address, burst, strip) {
    try {
      await post(address, JSON.stringify(burst));
      this.viewfinder.say("");
      strip.dataset.stored = "";
      this.tell("recorded", Date.now());
    } catch (error) {
      this.viewfinder.say(error.message);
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
