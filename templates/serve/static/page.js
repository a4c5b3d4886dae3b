// Keeps a page current, and makes it quicker to use. Every page also works without this script.

import { localize, showAges, withInstants } from "./times.js";

/** How long to wait after a key before searching, in milliseconds. */
const TYPING_PAUSE = 200;
/** A request that takes longer than this, in milliseconds, has been lost. */
const LONGEST_WAIT = 30_000;

const DARK = matchMedia("(prefers-color-scheme: dark)");

let timer = 0;
let latestRequest = 0;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Prepares what the server sent, and plans the next refresh. */
function start() {
  localize(document.body, Number(byId("main").dataset.now));
  document.dispatchEvent(new Event("slocc:shown"));
  plan();
}

function plan() {
  const seconds = Number(byId("main").dataset.refresh);
  clearTimeout(timer);
  if (seconds > 0) timer = setTimeout(refresh, seconds * 1000);
}

/** A refresh would undo what the reader is doing. */
function isBusy() {
  const isEditing = document.activeElement?.matches("select, form:not([data-instant]) input");
  const isDragging = document.body.matches(":active");
  return document.hidden || isEditing || isDragging || getSelection()?.isCollapsed === false;
}

function refresh() {
  if (isBusy()) timer = setTimeout(refresh, 1000);
  else load();
}

/** @param {boolean} isOffline */
function showOffline(isOffline) {
  byId("offline").hidden = !isOffline;
  document.body.classList.toggle("offline", isOffline);
}

/** Fetches this page again, and shows it in place. */
async function load() {
  const request = ++latestRequest;
  const page = await fetch(location.href, { signal: AbortSignal.timeout(LONGEST_WAIT) })
    .then(async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html"))
    .catch(() => null);
  if (request !== latestRequest) return;
  const main = page?.querySelector("main[data-now]");
  if (!page || !main) {
    showOffline(true);
    return plan();
  }
  document.title = page.title;
  byId("offline").replaceWith(/** @type {HTMLElement} */ (page.getElementById("offline")));
  showOffline(false);
  swap(byId("main"), main);
}

/**
 * Replaces the content, and keeps the focus, the text being typed and what is unfolded.
 * @param {HTMLElement} old
 * @param {Element} next
 */
function swap(old, next) {
  const focusable = "a[href], button, input, select, summary, [tabindex]";
  const focused = document.activeElement;
  const position = [...old.querySelectorAll(focusable)].findIndex((it) => it === focused);
  const folds = [...old.querySelectorAll("details")].filter((it) => it.id);
  const { scrollX, scrollY } = window;
  document.dispatchEvent(new Event("slocc:leaving"));
  old.replaceWith(next);
  for (const { id, open } of folds) byId(id)?.toggleAttribute("open", open);
  if (focused instanceof HTMLInputElement && focused.id) byId(focused.id)?.replaceWith(focused);
  start();
  const again = focused?.id ? byId(focused.id) : next.querySelectorAll(focusable)[position];
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  scrollTo(scrollX, scrollY);
}

/** @param {HTMLFormElement} form */
function addressOf(form) {
  const filled = withInstants(form).filter(([, value]) => value !== "");
  const query = new URLSearchParams(filled).toString();
  return location.pathname + (query && `?${query}`);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  location.assign(addressOf(/** @type {HTMLFormElement} */ (event.target)));
});

document.addEventListener("input", ({ target }) => {
  const form = /** @type {HTMLInputElement} */ (target).form;
  if (!form?.matches("[data-instant]")) return;
  history.replaceState(null, "", addressOf(form));
  clearTimeout(timer);
  latestRequest++;
  timer = setTimeout(load, TYPING_PAUSE);
});

document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("input, select, textarea");
  if (event.key === "/" && !isTyping && byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});

/** @param {string | null} theme */
function useTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
  const isDark = theme ? theme === "dark" : DARK.matches;
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  const theme = String(byId("theme").textContent).toLowerCase();
  localStorage.setItem("theme", theme);
  useTheme(theme);
  document.dispatchEvent(new Event("slocc:theme"));
});
useTheme(localStorage.getItem("theme"));
DARK.addEventListener("change", () => useTheme(localStorage.getItem("theme")));
byId("zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
setInterval(showAges, 1000);
start();
