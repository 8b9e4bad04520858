// The second half of a double click would repeat an action, or press whatever has taken its place.
window.singleClick ??= (event) => {
  if (event.detail > 1 && event.target.closest(".stButton, .stFormSubmitButton")) {
    event.stopImmediatePropagation();
  }
};
document.addEventListener("click", window.singleClick, { capture: true });
