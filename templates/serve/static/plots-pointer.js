// Shows the values of all plots at the time that is pointed at, and zooms to a range that is dragged.

import { margins } from "./plots-figure.js";
import { formatMoment } from "./times.js";

/** @import { Axis, Plot, Series } from "./plots-figure.js" */
/** @typedef {{stage: HTMLElement, plot: Plot}} View */

/** In pixels. A shorter drag is a click, and a span this near to the pointer is pointed at. */
const SLIP = 5;
/** In seconds. The server refuses a shorter range. */
const SHORTEST_RANGE = 300;
const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** @type {View[]} */
let views = [];
/** @type {{id: string, x: number, start?: number} | undefined} The stage, the place on it, and where a selection began. */
let pointed;

/** @param {View[]} shown */
export function follow(shown) {
  views = shown;
  show();
}

/**
 * The left end of the x axis in pixels, and how much of the axis a pixel is.
 * @param {View} view
 */
function scaleOf({ stage, plot }) {
  const { l, r } = margins();
  return { left: l, perPixel: (plot.x.high - plot.x.low) / (stage.clientWidth - l - r) };
}

/** @type {(x: number, axis: Axis) => number} */
const within = (x, axis) => Math.min(Math.max(x, axis.low), axis.high);

/** @type {(value: number | null | undefined, axis: Axis) => string} */
function format(value, axis) {
  if (value === null || value === undefined) return "no data";
  if (axis.kind === "time") return formatMoment(new Date(value * 1000));
  return NUMBER.format(axis.kind === "percent" ? value * 100 : value) + axis.unit;
}

/** The index of the point that is nearest to `x`. @type {(series: Series, x: number) => number} */
const nearest = (series, x) =>
  series.x.reduce((best, it, index) => (Math.abs(it - x) < Math.abs(series.x[best] - x) ? index : best), 0);

/** @type {(tone: string, name: string, value?: string) => HTMLElement} */
function line(tone, name, value = "") {
  const row = Object.assign(document.createElement("p"), { className: tone });
  row.append(name, Object.assign(document.createElement("b"), { textContent: value }));
  return row;
}

/** What a plot has at `x`. @type {(plot: Plot, x: number, reach: number) => HTMLElement[]} */
function readingAt(plot, x, reach) {
  const spans = [...plot.shades, ...plot.lanes.flatMap((lane) => lane.spans)];
  const [first] = plot.series;
  return [
    line("muted", format(first?.x[nearest(first, x)] ?? x, plot.x)),
    ...plot.series.map((it) => line(it.tone, it.name, format(it.y[nearest(it, x)], plot.y))),
    ...spans.filter(([from, to]) => from - reach <= x && x <= to + reach).map(([, , tone, why]) => line(tone, why)),
    ...plot.moments.filter(([at]) => Math.abs(at - x) <= reach).map(([, label]) => line("violet", label)),
  ];
}

function show() {
  const source = views.find(({ stage }) => stage.id === pointed?.id);
  for (const view of views) {
    const { stage, plot } = view;
    const [cursor, reading] = [".cursor", ".reading"].map((it) => /** @type {HTMLElement} */ (stage.querySelector(it)));
    const isShared = view === source || (plot.x.kind === "time" && source?.plot.x.kind === "time");
    cursor.hidden = reading.hidden = !pointed || !isShared || within(pointed.x, plot.x) !== pointed.x;
    if (!pointed || cursor.hidden) continue;
    const { left, perPixel } = scaleOf(view);
    const [here, start] = [pointed.x, pointed.start ?? pointed.x].map((x) => left + (within(x, plot.x) - plot.x.low) / perPixel);
    Object.assign(cursor.style, { left: `${Math.min(here, start)}px`, width: `${Math.abs(here - start)}px` });
    const isOnLeft = here < stage.clientWidth / 2;
    Object.assign(reading.style, { left: isOnLeft ? `${here + 10}px` : "", right: isOnLeft ? "" : `${stage.clientWidth - here + 10}px` });
    reading.replaceChildren(...readingAt(plot, pointed.x, (SLIP / 2) * perPixel));
    // The time alone is no news on another plot.
    reading.hidden = view !== source && reading.childElementCount === 1;
  }
}

/** Only a page with a range picker reads `from` and `to`. @param {View} view */
const canZoom = (view) => view.plot.x.kind === "time" && document.getElementById("pick") !== null;

/** Goes to the selected range, if there is one. @param {View} view */
function zoom(view) {
  if (pointed?.start === undefined) return;
  const { x, start } = pointed;
  pointed.start = undefined;
  if (Math.abs(x - start) < SLIP * scaleOf(view).perPixel) return;
  const to = Math.ceil(Math.max(x, start) / 60) * 60;
  const from = Math.min(Math.floor(Math.min(x, start) / 60) * 60, to - SHORTEST_RANGE);
  const url = new URL(location.href);
  url.searchParams.delete("range");
  for (const [name, time] of Object.entries({ from, to })) {
    url.searchParams.set(name, new Date(time * 1000).toISOString().replace(".000", ""));
  }
  location.assign(url);
}

/** @param {Event} event */
const viewOf = ({ target }) => views.find(({ stage }) => target instanceof Node && stage.contains(target));

/** @param {PointerEvent} event */
function point(event) {
  // A drag goes on outside its plot.
  const isDragging = pointed?.start !== undefined && (event.buttons === 1 || event.type === "pointerup");
  const view = isDragging ? views.find(({ stage }) => stage.id === pointed?.id) : viewOf(event);
  if (!view) return pointed && leave();
  const { left, perPixel } = scaleOf(view);
  const offset = event.clientX - view.stage.getBoundingClientRect().left - left;
  const x = within(view.plot.x.low + offset * perPixel, view.plot.x);
  const begins = event.type === "pointerdown" && event.button === 0 && event.pointerType !== "touch" && canZoom(view);
  pointed = { id: view.stage.id, x, start: begins ? x : isDragging ? pointed?.start : undefined };
  if (event.type === "pointerup") zoom(view);
  show();
}

function leave() {
  pointed = undefined;
  show();
}

/** The arrows move, and select with Shift. Enter zooms. @param {KeyboardEvent} event */
function press(event) {
  if (event.key === "Escape") return leave();
  const view = viewOf(event);
  if (!view || event.altKey || event.metaKey) return;
  if (event.key === "Enter") zoom(view);
  if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
  event.preventDefault();
  const axis = view.plot.x;
  const before = pointed?.x ?? axis.high;
  const x = within(before + ((event.key === "ArrowLeft" ? -1 : 1) * (axis.high - axis.low)) / 60, axis);
  pointed = { id: view.stage.id, x, start: event.shiftKey && canZoom(view) ? (pointed?.start ?? before) : undefined };
  show();
}

document.addEventListener("pointerdown", point);
document.addEventListener("pointermove", point);
document.addEventListener("pointerup", point);
document.addEventListener("pointercancel", leave);
document.addEventListener("keydown", press);
document.documentElement.addEventListener("mouseleave", () => pointed?.start === undefined && leave());
