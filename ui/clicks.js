// What a click must do at once, before the server hears of it.
window.beforeClick ??= (event) => {
  if (event.detail > 1 && event.target.closest(".stButton, .stFormSubmitButton")) {
    // The second half of a double click would repeat an action, or press what has taken its place.
    event.stopImmediatePropagation();
  } else if (event.target.closest(".st-key-start button") && innerWidth <= 640) {
    // On a phone the curves are below the form, out of sight.
    document.querySelector(".st-key-stage").scrollIntoView({ behavior: "smooth" });
  }
};
document.addEventListener("click", window.beforeClick, { capture: true });
