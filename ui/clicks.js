// What a click must do at once, before the server hears of it.
window.beforeClick ??= (event) => {
  const starts = event.target.closest(".st-key-start button");
  const mistyped = document.querySelector("input[type=number]:out-of-range");
  if (event.detail > 1 && event.target.closest(".stButton, .stFormSubmitButton")) {
    // The second half of a double click would repeat an action, or press what has taken its place.
    event.stopImmediatePropagation();
  } else if (starts && mistyped) {
    // Such a number never reaches the server, which would train with the one before it.
    event.stopImmediatePropagation();
    mistyped.focus();
  }
};
document.addEventListener("click", window.beforeClick, { capture: true });

// For ui/widgets/scrolling.py.
window.revealed ??= {};
window.reveal = (key, occasion) => {
  if (innerWidth > 640 || window.revealed[key] === occasion) return;
  window.revealed[key] = occasion;
  const container = document.querySelector(`.st-key-${key}`);
  if (!container) return;
  // Its contents are still arriving, and the page may be too short to scroll until they have.
  const observer = new ResizeObserver(() => container.scrollIntoView({ behavior: "smooth" }));
  observer.observe(container);
  const stop = () => observer.disconnect();
  setTimeout(stop, 3000);
  document.addEventListener("pointerdown", stop, { once: true });
};
