// Draws the page's plots with plotly.js, and keeps them right through refreshes, resizes and themes.

import { figureOf } from "./plots-figure.js";
import { follow } from "./plots-pointer.js";

/** @import { Plot } from "./plots-figure.js" */

/**
 * @typedef {object} Plotly
 * @property {(canvas: Element, figure: object) => Promise<unknown>} react
 * @property {(canvas: Element) => void} purge
 */

/** @type {Plotly | undefined} */
let plotly;
let isLoading = false;
/** @type {Map<string, {canvas: Element, plot: Plot}>} The plots in the page, by id. */
let shown = new Map();

/** The library is large, so only a page with plots fetches it. */
function load() {
  isLoading = true;
  const script = document.createElement("script");
  script.src = new URL("plotly.js", import.meta.url).href;
  script.onload = () => {
    plotly = Reflect.get(window, "Plotly");
    drawAll();
  };
  // The next refresh tries again.
  script.onerror = () => {
    isLoading = false;
    script.remove();
  };
  document.head.append(script);
}

function drawAll() {
  for (const { canvas, plot } of shown.values()) {
    if (canvas.clientWidth === 0) continue;
    plotly?.react(canvas, figureOf(plot, canvas)).then(() => canvas.setAttribute("data-drawn", ""));
  }
}

const sizes = new ResizeObserver(drawAll);

/** A refresh brings empty canvases. The drawn ones take their places, so nothing flickers. */
function adopt() {
  const before = shown;
  shown = new Map();
  for (const figure of document.querySelectorAll("[data-plot]")) {
    const empty = /** @type {Element} */ (figure.querySelector(".canvas"));
    const canvas = before.get(figure.id)?.canvas ?? empty;
    before.delete(figure.id);
    if (canvas !== empty) empty.replaceWith(canvas);
    sizes.observe(canvas);
    shown.set(figure.id, { canvas, plot: JSON.parse(String(figure.getAttribute("data-plot"))) });
  }
  for (const { canvas } of before.values()) {
    sizes.unobserve(canvas);
    plotly?.purge(canvas);
  }
  if (shown.size > 0 && !isLoading) load();
  drawAll();
  follow([...shown.values()].map(({ canvas, plot }) => ({ stage: /** @type {HTMLElement} */ (canvas.parentElement), plot })));
}

// Without this marker plotly.js adds a style element, which the content security policy refuses.
// plots.css has the few rules that it needs.
document.head.append(Object.assign(document.createElement("meta"), { id: "plotly.js-style-global", className: "no-inline-styles" }));
document.addEventListener("slocc:shown", adopt);
document.addEventListener("slocc:theme", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
adopt();
