// Places the ticks of a time axis on round times of the reader's clock.

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

const DAY = 24 * 60;
/** In minutes. */
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY];

/**
 * The axis is in Unix seconds, so an hour that the clock repeats or skips keeps its true length.
 * @param {number} from
 * @param {number} to
 * @param {number} most How many labels fit.
 * @returns {[number, string][]}
 */
export function timeTicks(from, to, most) {
  const rough = (to - from) / 60 / Math.max(most, 2);
  const step = STEPS.find((it) => it >= rough) ?? Math.ceil(rough / (7 * DAY)) * 7 * DAY;
  // Every zone's offset is a multiple of 15 minutes.
  const stride = 60 * (step % 15 === 0 ? 15 : 1);
  /** @type {[number, string][]} */
  const ticks = [];
  for (let time = Math.ceil(from / stride) * stride; time <= to; time += stride) {
    const date = new Date(time * 1000);
    const onClock = time / 60 - date.getTimezoneOffset();
    if (onClock % step === 0) ticks.push([time, (onClock % DAY === 0 ? DATE : CLOCK).format(date)]);
  }
  return ticks;
}
