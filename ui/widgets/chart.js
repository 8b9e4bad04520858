// Draws the figure that chart.py sends, updating it in place.

const NARROW_PIXELS = 520;
const charts = new WeakMap();

function loadPlotly(address) {
  window.plotlyLoaded ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      window.plotlyLoaded = undefined;
      reject(new Error("The chart library did not load."));
    };
    document.head.append(script);
  });
  return window.plotlyLoaded;
}

function themedLayout(chart) {
  const { layout, height } = chart.data.figure;
  const style = getComputedStyle(chart.plot);
  const theme = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const axis = { gridcolor: "#8088a030", zeroline: false, automargin: true };
  const stacked = layout.grid && chart.plot.clientWidth < NARROW_PIXELS;
  return {
    ...structuredClone(layout),
    ...(stacked && { grid: { ...layout.grid, rows: layout.grid.columns, columns: 1, ygap: 0.45 } }),
    width: chart.plot.clientWidth,
    height: stacked ? height * 1.8 : height,
    uirevision: chart.data.name, // Keeps zoom and hidden curves through updates.
    margin: { l: 10, r: 10, t: 30, b: 10 },
    font: { family: theme("font"), color: theme("text-color"), size: 13 },
    paper_bgcolor: theme("background-color"),
    plot_bgcolor: theme("background-color"),
    template: { layout: { xaxis: axis, yaxis: axis } },
  };
}

async function draw(chart) {
  const Plotly = await loadPlotly(chart.data.library);
  // Redrawing in mid-drag would drop the zoom box.
  if (!chart.plot.clientWidth || chart.dragging) return;
  const config = {
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    doubleClick: "reset",
  };
  // Plotly marks a hidden curve in the traces, and forgets it if it is handed the same ones again.
  const traces = structuredClone(chart.data.figure.traces);
  await Plotly.react(chart.plot, traces, themedLayout(chart), config);
  if (!chart.marks) tieToReplay(chart);
  drawMarks(chart);
  // A redraw clears the hover label, so show it again for the resting pointer.
  if (chart.pointer) {
    const under = document.elementFromPoint(chart.pointer.clientX, chart.pointer.clientY);
    under?.dispatchEvent(new MouseEvent("mousemove", chart.pointer));
  }
}

// A replay hears where the curves are pointed at, and says where on them it is.
function tieToReplay(chart) {
  const { plot } = chart;
  chart.marks = document.createElement("div");
  plot.style.position = "relative";
  plot.append(chart.marks);
  const tell = ({ points: [{ x }] }) =>
    window.dispatchEvent(new CustomEvent("chart-point", { detail: { name: chart.data.name, x } }));
  plot.on("plotly_hover", tell);
  plot.on("plotly_click", tell);
  plot.on("plotly_relayout", () => drawMarks(chart));
}

function listenForMarks(chart) {
  const mark = () => chart.marks && drawMarks(chart);
  window.addEventListener("chart-mark", mark, { signal: chart.removal.signal });
}

// They are plain elements, because Plotly would take several frames to move a shape.
function drawMarks({ plot, marks, data }) {
  const markedX = window.chartMarks?.[data.name];
  if (markedX == null) return marks.replaceChildren();
  const origin = plot.getBoundingClientRect();
  const lines = [...plot.querySelectorAll(".nsewdrag")].flatMap((panel, number) => {
    const [low, high] = plot.layout[number ? `xaxis${number + 1}` : "xaxis"].range;
    if (markedX < low || markedX > high) return [];
    const { left, top, width, height } = panel.getBoundingClientRect();
    const line = Object.assign(document.createElement("div"), { className: "wb-chart-mark" });
    const x = left - origin.left + (width * (markedX - low)) / (high - low);
    Object.assign(line.style, { left: `${x - 1}px`, top: `${top - origin.top}px`, height: `${height}px` });
    return line;
  });
  return marks.replaceChildren(...lines);
}

function addLinks(parent, chart) {
  const { csv, name } = chart.data;
  const links = Object.assign(document.createElement("div"), { className: "wb-chart-links" });
  const png = Object.assign(document.createElement("button"), { textContent: "Download PNG" });
  png.onclick = () => window.Plotly.downloadImage(chart.plot, { filename: name, scale: 2 });
  const table = { textContent: "Download CSV", href: csv, download: `${name}.csv` };
  links.append(png, Object.assign(document.createElement("a"), table));
  parent.append(links);
}

function create(parent, data) {
  const plot = document.createElement("div");
  const chart = { plot, data, removal: new AbortController(), observer: new ResizeObserver(() => draw(chart)) };
  plot.style.minHeight = `${data.figure.height}px`;
  plot.setAttribute("role", "figure");
  plot.setAttribute("aria-label", data.figure.description);
  plot.onpointermove = ({ clientX, clientY }) => {
    chart.pointer = { clientX, clientY, bubbles: true };
  };
  // Plotly would turn a swipe into a zoom. Kept from it, a swipe scrolls and a tap is a click.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  plot.onpointerleave = () => (chart.pointer = null);
  plot.onpointerdown = () => {
    chart.dragging = true;
    const release = new AbortController();
    const end = () => {
      release.abort();
      chart.dragging = false;
      if (chart.drawn !== chart.data) setTimeout(() => draw(chart), 400);
    };
    chart.drawn = chart.data;
    for (const kind of ["pointerup", "pointercancel"]) {
      window.addEventListener(kind, end, { signal: release.signal });
    }
  };
  parent.append(plot);
  if (data.csv) addLinks(parent, chart);
  listenForMarks(chart);
  chart.observer.observe(plot);
  return chart;
}

export default function ({ data, parentElement }) {
  if (!data.figure) {
    window.setTimeout(() => loadPlotly(data.library), 300);
    return undefined;
  }
  if (!charts.has(parentElement)) charts.set(parentElement, create(parentElement, data));
  const chart = charts.get(parentElement);
  chart.data = data;
  draw(chart);
  return () => {
    charts.delete(parentElement);
    chart.observer.disconnect();
    chart.removal.abort();
    window.Plotly?.purge(chart.plot);
    parentElement.replaceChildren();
  };
}
