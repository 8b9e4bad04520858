// Mounts the class that a module exports. It has `element`, `update(data, tell)` and `close()`.
// A rerun can mount a component afresh, so views are kept on the window until they have left the page.

const GRACE_MS = 300;

export default function ({ data, parentElement, setTriggerValue }) {
  window.moduleViews ??= new Map();
  const views = window.moduleViews;
  const shown = import(new URL(data.module, document.baseURI)).then(({ default: View }) => {
    if (!views.has(data.key)) views.set(data.key, new View(data.view));
    const view = views.get(data.key);
    if (view.element.parentNode !== parentElement && parentElement.isConnected) {
      parentElement.replaceChildren(view.element);
    }
    view.update(data.view, setTriggerValue);
    return view;
  });
  return () =>
    setTimeout(async () => {
      const view = await shown;
      if (view.element.isConnected || views.get(data.key) !== view) return;
      views.delete(data.key);
      view.close();
    }, GRACE_MS);
}
