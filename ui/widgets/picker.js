// Buttons that toggle when clicked; shift-click picks a range. ui/picker.py escapes the markup.

const grids = new WeakMap();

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
  const buttons = [...grid.element.querySelectorAll("button")];
  const paint = () => {
    for (const button of buttons) {
      button.ariaPressed = data.everything || grid.picked.has(button.value);
      if (!data.single) button.disabled = data.everything;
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
  paint();
}
