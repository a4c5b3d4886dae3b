// Turns the server's description of a plot into a figure of plotly.js.

import { timeTicks } from "./plots-ticks.js";

/**
 * These types mirror `Plot::live`.
 * @typedef {{kind: "number" | "percent" | "log" | "time", unit: string, low: number, high: number, ticks: [number, string][]}} Axis
 * @typedef {{name: string, tone: string, dash: string, is_filled: boolean, has_dots: boolean, x: number[], y: (number | null)[]}} Series
 * @typedef {[from: number, to: number, tone: string, reason: string]} Span
 * @typedef {object} Plot
 * @property {Axis} x
 * @property {Axis} y
 * @property {Series[]} series
 * @property {[y: number, label: string, tone: string][]} levels
 * @property {{name: string, spans: Span[]}[]} lanes
 * @property {Span[]} shades
 * @property {[x: number, label: string][]} moments
 */

/** @typedef {(name: string, opacity?: number) => string} Paint */

/** In pixels, so that an alert of one minute still shows in a plot of a month. */
const NARROWEST_SPAN = 2;

const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** In pixels. They are the same for all plots, so that times line up. */
export function margins() {
  const size = rem();
  return { l: Math.round(4 * size), r: Math.round(0.8 * size), t: Math.round(1.2 * size), b: Math.round(1.8 * size) };
}

/**
 * plotly.js reads tags in its labels. It reads `%{}` only in templates, and is given none.
 * @param {string} text
 */
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/**
 * Resolves a tone of base.css, or `rule`, in the current theme.
 * @param {Element} canvas
 * @returns {Paint}
 */
function painter(canvas) {
  /** @type {Map<string, string>} */
  const known = new Map();
  return (name, opacity = 1) => {
    if (!known.has(name)) {
      const probe = Object.assign(document.createElement("i"), { className: name, hidden: true });
      probe.style.color = name === "rule" ? "var(--rule)" : "var(--tone)";
      canvas.after(probe);
      known.set(name, String(getComputedStyle(probe).color.match(/[\d.]+/g)?.slice(0, 3)));
      probe.remove();
    }
    return `rgba(${known.get(name)},${opacity})`;
  };
}

/**
 * A series' line, and its fill. plotly.js would fill across gaps, so the fill is a trace of its own.
 * @param {Series} series
 * @param {Axis} axis
 * @param {Paint} paint
 */
function traces(series, axis, paint) {
  // A logarithmic axis has its zero at the bottom.
  const y = series.y.map((value) => (value === null ? null : Math.max(value, axis.low)));
  const isGap = (/** @type {number} */ index) => (y[index] ?? null) === null;
  const isDot = y.map((_, index) => !isGap(index) && (series.has_dots || (isGap(index - 1) && isGap(index + 1))));
  const color = paint(series.tone);
  const line = {
    x: series.x,
    y,
    mode: isDot.includes(true) ? "lines+markers" : "lines",
    line: { color, width: rem() / 9, dash: series.dash.replaceAll(/\d+/g, "$&px").replaceAll(" ", ",") || "solid" },
    marker: { color, size: isDot.map((it) => (it ? 5 : 0)), opacity: 1, line: { width: 0 } },
  };
  if (!series.is_filled) return [line];
  const floor = Math.max(0, axis.low);
  const outline = series.x.flatMap((x, index) =>
    isGap(index) ? [] : [...(isGap(index - 1) ? [[x, floor]] : []), [x, y[index]], ...(isGap(index + 1) ? [[x, floor]] : [])],
  );
  const [xs, ys] = [0, 1].map((part) => outline.map((point) => point[part]));
  return [{ x: xs, y: ys, mode: "none", fill: "toself", fillcolor: paint(series.tone, 0.13) }, line];
}

/**
 * Shades, lanes, levels and moments.
 * @param {Plot} plot
 * @param {number} width Of the x axis, in pixels.
 * @param {Paint} paint
 */
function shapes(plot, width, paint) {
  const least = (NARROWEST_SPAN * (plot.x.high - plot.x.low)) / width;
  /** One path for each tone, since hundreds of shapes are slow to draw. @type {(spans: Span[], bottom: number, top: number, opacity: number, layer: string) => object[]} */
  const bands = (spans, bottom, top, opacity, layer) =>
    [...new Set(spans.map((span) => span[2]))].map((tone) => ({
      type: "path",
      path: spans
        .filter((span) => span[2] === tone)
        .map(([from, to]) => `M${Math.min(from, to - least)},${bottom}V${top}H${to}V${bottom}Z`)
        .join(""),
      yref: "paper",
      layer,
      fillrule: "nonzero",
      fillcolor: paint(tone, opacity),
      line: { width: 0 },
    }));
  const pitch = 1 / plot.lanes.length;
  return [
    ...bands(plot.shades, 0, 1, 0.2, "below"),
    ...plot.lanes.flatMap((lane, row) => bands(lane.spans, 1 - (row + 0.8) * pitch, 1 - (row + 0.2) * pitch, 1, "above")),
    // A level without a name only stretches the axis.
    ...plot.levels.filter(([, name]) => name).map(([y, , tone]) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: { color: paint(tone), width: 1.5, dash: "1.5px,4px" },
    })),
    ...plot.moments.map(([x]) => ({
      type: "line", yref: "paper", x0: x, x1: x, y0: 0, y1: 1, line: { color: paint("violet"), width: 1 },
    })),
  ];
}

/**
 * @param {Plot} plot
 * @param {Element} canvas
 */
export function figureOf(plot, canvas) {
  const { x, y, lanes } = plot;
  const [paint, margin] = [painter(canvas), margins()];
  const width = canvas.clientWidth - margin.l - margin.r;
  /** @param {[number, string][]} ticks */
  const axis = (ticks) => ({
    type: "linear",
    tickvals: ticks.map(([value]) => value),
    ticktext: ticks.map(([, label]) => asText(label)),
    tickangle: 0,
    ticklabelstandoff: 5,
    gridcolor: paint("rule", 0.7),
    zeroline: false,
  });
  const [bottom, top] = y.kind === "log" ? [Math.log10(y.low), Math.log10(y.high)] : [y.low, y.high];
  // A line along the edge would be cut in half.
  const slack = (top - bottom) / 60;
  const isEmpty = plot.series.every((series) => series.y.every((value) => value === null));
  const yaxis = lanes.length
    ? { ...axis(lanes.map((lane, row) => [row + 0.5, lane.name])), range: [lanes.length, 0] }
    : { ...axis(isEmpty ? [] : y.ticks), range: [bottom - slack, top + slack], type: y.kind === "log" ? "log" : "linear" };
  /** @type {(moment: [number, string], index: number) => boolean} */
  const hasRoom = ([at], index) => ((plot.moments[index + 1]?.[0] ?? Infinity) - at) / (x.high - x.low) > (6 * rem()) / width;
  const xTicks = x.kind === "time" ? timeTicks(x.low, x.high, width / (5 * rem())) : x.ticks;
  return {
    // The first line is drawn on top, unless its fill would tint the others.
    data: (plot.series[0]?.is_filled ? plot.series : [...plot.series].reverse()).flatMap((it) => traces(it, y, paint)),
    layout: {
      width: canvas.clientWidth,
      height: canvas.clientHeight,
      margin: { ...margin, autoexpand: false },
      font: { family: getComputedStyle(canvas).fontFamily, size: 0.8 * rem(), color: paint("muted") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      xaxis: { ...axis(xTicks), range: [x.low, x.high], showgrid: false, ticks: "outside", ticklen: 4, ticklabelstandoff: 1, tickcolor: paint("muted", 0.5) },
      yaxis,
      shapes: shapes(isEmpty ? { ...plot, levels: [] } : plot, width, paint),
      annotations: plot.moments.filter(hasRoom).map(([at, label]) => ({
        x: at, y: 1, yref: "paper", text: asText(label), showarrow: false, yanchor: "bottom", borderpad: 0,
        xanchor: at > (x.low + x.high) / 2 ? "right" : "left", font: { color: paint("violet") },
      })),
    },
    // Pointing and zooming are shared by all plots, so plots-pointer.js does them.
    config: { staticPlot: true, typesetMath: false },
  };
}
