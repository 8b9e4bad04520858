// Label with help. Fixes stay in the browser, and nothing is stored until the screen is accepted.

import { ARROWS, button, create, div } from "../browser/dom.js";
import { Sheet, SKIP } from "./sheet.js";

const NUMBER_KEYS = "1234567890";
const QUESTIONS = { group: "These look alike.", suggestions: "Surest first.", lasso: "From the map." };
const hasMouse = () => matchMedia("(hover: hover)").matches;
const pictures = (number) => `${number.toLocaleString("en")} ${number === 1 ? "picture" : "pictures"}`;

export default class Labelling {
  constructor() {
    this.question = create("span");
    this.whole = create("select", { className: "wb-button", ariaLabel: "The class of this screen" });
    this.whole.onchange = () => this.assign(this.whole.value);
    this.hint = div("lb-hint");
    this.toMap = button("Map", () => this.ask("map", true), { title: "Pick pictures with a lasso" });
    const headline = create("label", { className: "wb-headline" }, this.question, this.whole, "?");
    this.head = div("lb-head", headline, this.hint, this.toMap);
    this.stage = div("lb-stage");

    this.prompt = div("lb-prompt");
    this.keys = div("lb-classes");
    this.name = create("input", { placeholder: "New class", ariaLabel: "New class", enterKeyHint: "done", autocapitalize: "off" });
    this.skip = button("Skip", () => this.skipTarget(this.tapTarget), { title: "Leave it without a label for now (S)" });
    this.undo = button("Undo", () => this.ask("undo", true), { title: "Take back the last edit (Z)" });
    this.accepting = button("", (event) => event.detail < 2 && this.accept(), { className: "wb-button wb-primary", title: "Enter" });
    const naming = create("form", { className: "lb-naming" }, this.name);
    naming.onsubmit = (event) => {
      event.preventDefault();
      this.useTypedName();
    };
    this.bar = div("lb-bar", div("lb-choices", this.prompt, this.keys), div("lb-actions", naming, this.skip, this.undo, this.accepting));
    this.element = create("div", { className: "lb", tabIndex: -1 }, this.head, this.stage, this.bar);
    this.onKey = (event) => this.press(event);
    document.addEventListener("keydown", this.onKey, { capture: true });
  }

  update(data, tell) {
    this.tell = tell;
    if (data.version === this.data?.version) return;
    const isFirst = !this.data;
    Object.assign(this, { data, classes: [...data.classes], sheet: new Sheet(data, () => this.draw()) });
    this.element.ariaBusy = false;
    this.stage.replaceChildren(this.sheet.element);
    this.draw();
    if (!isFirst && this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
    (this.classes.length || !hasMouse() ? this.element : this.name).focus({ preventScroll: true });
  }

  get isBusy() {
    return this.element.ariaBusy === "true";
  }

  // Until the screen has a class, every choice is for the whole of it.
  get tapTarget() {
    return this.sheet.label ? this.sheet.marked : undefined;
  }

  assign(label, position) {
    this.sheet.assign(label, position);
    if (!this.sheet.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  // Skipping a whole screen needs no accepting, since it stores nothing.
  skipTarget(position) {
    if (position === undefined) this.ask("accept", this.sheet.pictures.map(({ id }) => [id, SKIP]));
    else this.assign(SKIP, position);
  }

  useTypedName() {
    const typed = this.name.value.trim();
    this.name.value = "";
    if (!typed) return;
    const known = this.classes.find((name) => name.toLowerCase() === typed.toLowerCase());
    if (!known) this.classes.push(typed);
    this.assign(known ?? typed, this.tapTarget);
  }

  accept() {
    this.useTypedName();
    if (this.sheet.label) this.ask("accept", this.sheet.choices);
    else this.name.focus();
  }

  ask(trigger, value) {
    if (this.isBusy) return;
    this.element.ariaBusy = true;
    this.tell(trigger, value);
  }

  press(event) {
    const { target, key, code } = event;
    const isOurs = this.element.contains(target) || target === document.body;
    if (!isOurs || !this.element.isConnected || target.matches("input, select") || event.altKey) return;
    const action = this.actionFor(event, code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A held Enter would accept screens that nobody has seen.
    if (!this.isBusy && (!event.repeat || ARROWS[key])) action();
  }

  actionFor({ target, key, shiftKey, ctrlKey, metaKey }, pressed) {
    const { sheet } = this;
    if (pressed === "z" && !sheet.enlarged) return () => this.data.canUndo && this.ask("undo", true);
    if (ctrlKey || metaKey) return undefined;
    const numbered = this.classes[NUMBER_KEYS.indexOf(pressed)];
    if (numbered) return () => this.assign(numbered, sheet.label && !shiftKey ? sheet.keyTarget : undefined);
    if (pressed === "s") return () => this.skipTarget(sheet.keyTarget);
    if (sheet.enlarged) return undefined;
    if (pressed === "e") return () => sheet.enlarge(sheet.keyTarget ?? 0);
    if (pressed === "n") return () => this.nameFor(sheet.keyTarget);
    if (ARROWS[key]) return () => sheet.move(key);
    return key === "Enter" && !target.matches(".wb-button") ? () => this.accept() : undefined;
  }

  nameFor(position) {
    this.sheet.marked = position;
    this.draw();
    this.name.focus();
  }

  draw() {
    const { sheet, data, classes, tapTarget } = this;
    sheet.draw();
    this.question.textContent = sheet.label ? "Are these all" : "What are these";
    this.whole.hidden = !sheet.label;
    this.whole.replaceChildren(...classes.map((name) => new Option(name, name, false, name === sheet.label)));
    const fixing = hasMouse() ? "Click a wrong one, or point at it and press its class's number." : "Tap any that is wrong.";
    this.hint.textContent = `${QUESTIONS[data.kind]} ${sheet.label ? fixing : "Name their class below."} ${pictures(data.left)} to go.`;
    this.prompt.textContent = tapTarget === undefined ? "All are:" : "This one is:";
    this.prompt.hidden = !classes.length;
    const chosen = tapTarget === undefined ? sheet.label : sheet.labelOf(tapTarget);
    this.keys.replaceChildren(
      ...classes.map((name, number) => {
        const key = button(div("wb-name", name), () => this.assign(name, tapTarget), { ariaPressed: name === chosen });
        if (NUMBER_KEYS[number]) key.prepend(create("kbd", { ariaHidden: true }, NUMBER_KEYS[number]));
        return key;
      }),
    );
    this.toMap.hidden = !data.hasMap;
    this.undo.disabled = !data.canUndo;
    const accepted = sheet.choices.filter(([, label]) => label !== SKIP).length;
    this.accepting.textContent = sheet.label ? `Accept ${accepted}` : "Accept";
  }

  close() {
    document.removeEventListener("keydown", this.onKey, { capture: true });
  }
}
