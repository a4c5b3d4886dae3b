// Shows the server's times in the reader's zone, and reads those that the reader types.

const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
});
const DISTANT = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
});
const RELATIVE = new Intl.RelativeTimeFormat("en");

/** How many seconds the server's clock is ahead of the reader's. */
let lead = 0;

/** @param {Date} date */
export function formatMoment(date) {
  return (date.getFullYear() === new Date().getFullYear() ? MOMENT : DISTANT).format(date);
}

/**
 * @param {Element} within
 * @param {number} serverNow Unix seconds.
 */
export function localize(within, serverNow) {
  lead = serverNow - Date.now() / 1000;
  for (const time of within.querySelectorAll("time")) {
    time.textContent = formatMoment(new Date(time.dateTime));
    time.title = time.dateTime;
  }
  for (const input of within.querySelectorAll("input")) {
    if (!input.matches("[data-time]:not([type])")) continue;
    const date = new Date(input.value);
    input.value = "";
    input.type = "datetime-local";
    input.valueAsNumber = date.getTime() - date.getTimezoneOffset() * 60_000;
  }
  showAges();
}

export function showAges() {
  for (const age of document.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Date.now() / 1000 + lead - Number(age.getAttribute("data-since")));
    /** @type {[number, Intl.RelativeTimeFormatUnit]} */
    const [length, unit] = seconds < 120 ? [1, "second"] : seconds < 7200 ? [60, "minute"] : [3600, "hour"];
    age.textContent = RELATIVE.format(-Math.floor(seconds / length), unit);
  }
}

/**
 * A form's fields, with each local time in UTC, so that the URL means the same to everyone.
 * @param {HTMLFormElement} form
 * @returns {string[][]}
 */
export function withInstants(form) {
  return [...new FormData(form)].map(([name, value]) => {
    const field = form.elements.namedItem(name);
    const isTime = field instanceof HTMLInputElement && field.type === "datetime-local" && value !== "";
    return [name, isTime ? new Date(String(value)).toISOString().replace(".000", "") : String(value)];
  });
}
