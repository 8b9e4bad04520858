// The network's parts as buttons. A click asks the server for that part's fields. view.py escapes
// the markup.

const diagrams = new WeakMap();

function revealFields() {
  // They are still to arrive, so this follows their box as it grows.
  const editor = document.querySelector(".st-key-layer_editor");
  const observer = new ResizeObserver(() => editor.scrollIntoView({ block: "nearest" }));
  observer.observe(editor);
  const stop = () => observer.disconnect();
  setTimeout(stop, 3000);
  document.addEventListener("pointerdown", stop, { once: true });
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!diagrams.has(parentElement)) {
    const add = (name) => parentElement.appendChild(document.createElement(name));
    diagrams.set(parentElement, { element: add("div"), style: add("style") });
  }
  const diagram = diagrams.get(parentElement);
  const { element } = diagram;
  if (diagram.html !== data.html) {
    const focused = element.querySelector(":focus")?.value;
    element.innerHTML = diagram.html = data.html;
    element.querySelector(`[value="${focused}"]`)?.focus({ preventScroll: true });
  }
  // A redraw that was already on its way must not undo a click.
  if (diagram.lastFromServer !== data.chosen) diagram.chosen = diagram.lastFromServer = data.chosen;

  const buttons = element.querySelectorAll("button");
  const paint = () => {
    for (const button of buttons) button.ariaPressed = button.value === diagram.chosen;
    // The last part's fields are hidden at once, so that nothing is typed into them by mistake.
    const others = `[class*="st-key-part_"]:not([class*="st-key-part_${diagram.chosen}_"])`;
    diagram.style.textContent = `${others} { visibility: hidden; }`;
  };
  for (const button of buttons) {
    button.onclick = () => {
      button.focus(); // Safari would leave the focus in a field, whose text would not be sent.
      diagram.chosen = button.value;
      paint();
      setTriggerValue("clicked", button.value);
      revealFields();
    };
  }
  paint();
}
