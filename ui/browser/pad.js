// A square to draw on with a mouse, a finger or the arrow keys. It depends on nothing.

const SIDE = 224;
const PEN_WIDTH = 0.085 * SIDE; // As thick, for its square, as the strokes of MNIST's digits.
const KEY_STEP = SIDE / 28;
const KEY_MOVES = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

export class Pad {
  // `paper` is "black" or "white". `onStart` comes before a stroke, and `onChange` after any change.
  constructor({ paper = "black", onChange = () => {}, onStart = () => {} } = {}) {
    Object.assign(this, { paper, onChange, isBlank: true, pen: [SIDE / 2, SIDE / 2] });
    const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE, tabIndex: 0 });
    this.canvas = canvas;
    this.context = canvas.getContext("2d", { willReadFrequently: true });
    canvas.ariaLabel = "Drawing pad. The arrow keys draw, and with Shift they only move the pen.";
    Object.assign(canvas.style, { touchAction: "none", cursor: "crosshair" });

    const place = (event) => {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      return [((event.clientX - left) / width) * SIDE, ((event.clientY - top) / height) * SIDE];
    };
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      onStart();
      this.pen = place(event);
      this.lineTo(this.pen);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId) && event.isPrimary) this.lineTo(place(event));
    };
    canvas.onkeydown = (event) => {
      const move = KEY_MOVES[event.key];
      if (!move) return;
      event.preventDefault();
      onStart();
      const next = this.pen.map((value, axis) => Math.min(Math.max(value + move[axis] * KEY_STEP, 0), SIDE));
      if (event.shiftKey) this.pen = next;
      else this.lineTo(next);
    };
    this.wipe();
  }

  lineTo(point) {
    const { context } = this;
    const strokeStyle = this.paper === "black" ? "white" : "black";
    Object.assign(context, { strokeStyle, lineWidth: PEN_WIDTH, lineCap: "round" });
    context.beginPath();
    context.moveTo(...this.pen);
    context.lineTo(point[0] + 0.01, point[1]); // Some browsers draw nothing for a line of no length.
    context.stroke();
    Object.assign(this, { pen: point, isBlank: false });
    this.onChange();
  }

  wipe() {
    this.context.fillStyle = this.paper;
    this.context.fillRect(0, 0, SIDE, SIDE);
    this.isBlank = true;
  }

  clear() {
    this.wipe();
    this.onChange();
  }

  // As a data address.
  picture() {
    return this.canvas.toDataURL("image/png");
  }
}
