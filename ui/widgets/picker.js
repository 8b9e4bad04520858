// Buttons that toggle when clicked; shift-click picks a range. A picture's magnifier opens it in a
// dialog. picker.py escapes the markup.

const grids = new WeakMap();
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export function enlarge(parent, figures, position) {
  const dialog = parent.appendChild(document.createElement("dialog"));
  dialog.className = "wb-enlarged";
  dialog.ariaLabel = "Enlarged picture";
  dialog.innerHTML = `<figure></figure><div class="wb-controls">
    <button class="wb-button">Previous</button>
    <button class="wb-button">Next</button>
    <button class="wb-button wb-primary" autofocus>Close</button></div>`;
  const [previous, next, close] = dialog.querySelectorAll("button");
  const move = (step) => {
    position = (position + step + figures.length) % figures.length;
    const figure = figures[position].cloneNode(true);
    const image = figure.querySelector("img");
    if (image) {
      const address = new URL(image.src);
      address.searchParams.set("large", "1");
      if (address.protocol !== "data:") image.src = address;
      const name = Object.assign(document.createElement("div"), { textContent: image.alt });
      figure.querySelector("figcaption").append(name);
    }
    dialog.firstChild.replaceWith(figure);
  };
  previous.onclick = () => move(-1);
  next.onclick = () => move(1);
  close.onclick = () => dialog.close();
  dialog.onclick = ({ target }) => {
    if (target === dialog) dialog.close(); // The click was on the backdrop.
  };
  dialog.onkeydown = (event) => {
    event.stopPropagation(); // The tabs or the popover around the grid would act on it too.
    if (event.key in ARROW_STEPS) move(ARROW_STEPS[event.key]);
  };
  dialog.onclose = () => dialog.remove();
  move(0);
  dialog.showModal();
}

export default function ({ data, parentElement, setStateValue }) {
  if (!grids.has(parentElement)) {
    const element = parentElement.appendChild(document.createElement("div"));
    grids.set(parentElement, { element, picked: new Set(data.picked) });
  }
  const grid = grids.get(parentElement);
  if (grid.html !== data.html) {
    grid.element.innerHTML = grid.html = data.html;
    grid.last = null;
  }
  const buttons = [...grid.element.querySelectorAll("button[value]")];
  const paint = () => {
    const shown = data.locked ? new Set(data.locked) : grid.picked;
    for (const button of buttons) {
      button.ariaPressed = shown.has(button.value);
      if (!data.single) button.disabled = Boolean(data.locked);
    }
  };
  buttons.forEach((button, position) => {
    button.onclick = ({ shiftKey }) => {
      const action = grid.picked.has(button.value) ? "delete" : "add";
      if (data.single) grid.picked.clear();
      const from = shiftKey && !data.single ? (grid.last ?? position) : position;
      for (const other of buttons.slice(Math.min(from, position), Math.max(from, position) + 1)) {
        grid.picked[action](other.value);
      }
      grid.last = position;
      paint();
      setStateValue("picked", [...grid.picked]);
    };
  });
  const figures = [...grid.element.querySelectorAll("figure")];
  grid.element.querySelectorAll(".wb-enlarge").forEach((button, position) => {
    button.onclick = () => enlarge(parentElement, figures, position);
  });
  paint();
}
