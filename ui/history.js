// Streamlit adds a history entry for each change of the query. Back should go to the last page.
if (!Object.hasOwn(history, "pushState")) {
  history.pushState = (state, title, address) => {
    const here = location.pathname;
    const stays = here.endsWith("/") || new URL(address, location).pathname === here;
    History.prototype[stays ? "replaceState" : "pushState"].call(history, state, title, address);
  };
}
