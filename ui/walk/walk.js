// The walk through a network. It fetches what it shows from routes, so nothing here costs a rerun.

import { create, div } from "../browser/dom.js";
import { bytesOf, oneAtATime, post } from "../browser/requests.js";
import { CloseUp } from "./close_up/panel.js";
import { Diagram } from "./diagram.js";
import { percent } from "./paint.js";
import { Source } from "./source.js";
import { channelName, channelsOf, count, isList, wordsFor } from "./words.js";

const HINT = "Point at a map to see its inputs. Click or tap it to see the arithmetic.";

export default class Walk {
  constructor(data) {
    const logits = data.steps.at(-1);
    const softmax = { kind: "Softmax", stage: logits.stage, inputs: [data.steps.length - 1], shape: logits.shape };
    this.model = { ...data, steps: [...data.steps, softmax] };
    for (const step of data.steps) step.depth = step.inputs.length ? data.steps[step.inputs[0]].depth + 1 : 0;
    this.pages = new Map();

    const onProblem = (text) => Object.assign(this.problem, { textContent: text, hidden: !text });
    const onError = (error) => onProblem(error.message);
    this.problem = create("div", { className: "wb-flag", role: "alert", hidden: true });
    this.refresh = oneAtATime(() => this.loadOverview(), onError);
    this.refreshCloseUp = oneAtATime(() => this.loadCloseUp(), onError);
    this.refreshHeatmap = oneAtATime(() => this.loadHeatmap(), onError);

    this.source = new Source(data, this.refresh, onProblem);
    const open = (position, channel) => this.select({ position, channel });
    this.diagram = new Diagram(this.model, (...place) => this.describe(...place), open);
    this.closeUp = new CloseUp(
      this.model,
      (next) => this.select(next),
      (...place) => this.markPatch(...place),
    );

    this.verdict = div("wk-verdict");
    this.wantsHeatmap = create("input", { type: "checkbox", onchange: this.refreshHeatmap });
    this.heatmapName = create("span", { className: "wb-name" }, "Heatmap");
    const title = "Shows the places that led to the answer. Hiding a bright place lowers its score most.";
    this.source.screen.after(this.verdict);
    this.source.element.append(create("label", { title }, this.wantsHeatmap, this.heatmapName));

    this.caption = div("wk-caption", HINT);
    this.footer = div("wk-footer", this.caption, div("wk-legend", "negative", create("span"), "positive"));
    const main = div("wk-main", this.problem, this.diagram.element, this.footer, this.closeUp.element);
    this.element = div("wk", div("wk-layout", this.source.element, main));
    this.element.onkeydown = (event) => {
      if (event.key === "Escape" && this.selection) this.select();
    };
  }

  update({ examples }) {
    this.source.offer(examples);
  }

  close() {
    this.source.close();
    this.closeUp.hide();
    this.diagram.observer.disconnect();
  }

  async loadOverview() {
    const [began, { mode }] = [performance.now(), this.source];
    const picture = await this.source.picture();
    if (!picture) return;
    const query = new URLSearchParams([...this.pages].map(([channels, page]) => ["page", `${channels}:${page}`]));
    if (mode !== "draw") query.set("seen", "");
    const overview = await post(`${this.model.url}/overview?${query}`, picture);
    if (mode !== this.source.mode) return;
    if (overview.seen) this.source.showSeen(overview.seen);
    // The pixels that the server made of a file are far smaller than a photo.
    Object.assign(this, { overview, picture: overview.seen ? bytesOf(overview.seen) : picture });
    this.problem.hidden = true;
    this.diagram.show(overview);
    const { name, probability } = overview.classes.find(({ label }) => label === overview.answer);
    const isBlank = mode === "draw" && this.source.pad.isBlank;
    if (isBlank) this.verdict.replaceChildren("Draw in the square");
    else this.verdict.replaceChildren(create("b", { title: name }, name), percent(probability));
    this.verdict.style.setProperty("--letters", name.length);
    this.element.dataset.delay = performance.now() - began;
    this.refreshCloseUp();
    this.refreshHeatmap();
  }

  // Without a selection, it goes back to the whole network.
  select(selection) {
    if (!this.overview) return;
    const previous = this.selection;
    this.selection = selection;
    if (selection) {
      const step = this.model.steps[selection.position];
      const page = Math.floor(selection.channel / this.model.rows);
      const isInSight = isList(step) || this.overview.steps[selection.position].channels.includes(selection.channel);
      if (!isInSight) {
        this.pages.set(channelsOf(step), page);
        this.refresh();
      }
      this.refreshCloseUp();
    } else {
      this.closeUp.hide();
      this.footer.hidden = false;
      this.diagram.select();
      this.diagram.focus(previous);
    }
    if (this.isAboutClass(selection) || this.isAboutClass(previous)) this.refreshHeatmap();
  }

  isAboutClass(selection) {
    return selection?.position >= this.model.steps.length - 2;
  }

  async loadCloseUp() {
    const { selection } = this;
    if (!selection) return;
    const { position, channel, source } = selection;
    const query = new URLSearchParams({ step: position, channel, ...(source !== undefined && { source }) });
    const view = await post(`${this.model.url}/close-up?${query}`, this.picture);
    if (selection !== this.selection) return;
    selection.source = view.source; // It stays the same input while the picture changes.
    const isOpening = !this.diagram.selection;
    this.footer.hidden = true;
    if (this.diagram.selection !== selection) this.diagram.select(selection);
    this.closeUp.show(selection, view, view.className);
    if (isOpening) this.diagram.element.scrollIntoView({ block: this.diagram.isNarrow ? "start" : "nearest" });
  }

  async loadHeatmap() {
    const { heatmap } = this.source;
    if (!this.wantsHeatmap.checked || !this.overview) {
      heatmap.hidden = true;
      this.heatmapName.textContent = "Heatmap";
      return;
    }
    const label = this.isAboutClass(this.selection) ? this.selection.channel : this.overview.answer;
    const { picture, name } = await post(`${this.model.url}/heatmap?label=${label}`, this.picture);
    Object.assign(heatmap, { src: picture, hidden: false });
    this.heatmapName.textContent = `Heatmap for ${name}`;
  }

  markPatch(position, cell) {
    const field = this.model.steps[position]?.field;
    if (field) this.source.marker.cover(field, cell, this.model.steps[0].shape[0]);
    else this.source.marker.hide();
  }

  // `named` is the step that the column goes by.
  describe(position, channel, cell, named) {
    this.markPatch(position, cell);
    if (position === undefined) return this.caption.replaceChildren(HINT);
    const { steps } = this.model;
    if (position === steps.length - 2) {
      const { name } = this.overview.classes.find(({ label }) => label === channel);
      return this.caption.replaceChildren(
        create("b", {}, name),
        ": orange inputs push it up most, and blue ones down.",
      );
    }
    const { field, kind } = steps[position];
    const patch = Math.min(field?.size, steps[0].shape[0]);
    const isPatch = patch > 1 && kind !== "Pretrained";
    const note = isPatch
      ? `This value sees ${count(patch)} × ${count(patch)} pixels of the picture.`
      : wordsFor(steps[position]).explanation;
    const names = new Set(steps.slice(named, position + 1).map((step) => wordsFor(step).name));
    const title = `${[...names].join(" → ")}, ${channelName(steps[named], channel).toLowerCase()}. `;
    return this.caption.replaceChildren(create("b", {}, title), note);
  }
}
