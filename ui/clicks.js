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
  } else if (starts && innerWidth <= 640) {
    // On a phone the curves are below the form, out of sight.
    document.querySelector(".st-key-stage").scrollIntoView({ behavior: "smooth" });
  }
};
document.addEventListener("click", window.beforeClick, { capture: true });
