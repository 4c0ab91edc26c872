// The time axis. Ticks fall on round times of the chosen zone, across its clock changes too.
import { fill, h } from "../dom.js";
import { DAY, clock, date, minute, zoneOffset } from "../format.js";
import { shareOf, view } from "./view.js";

const STEPS_S = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY];
const LABEL_PX = 88;
const CHARACTER_PX = 7.5;

export function drawAxis(element) {
  const wanted = (view.span * LABEL_PX) / element.clientWidth;
  const step = STEPS_S.find((s) => s >= wanted) ?? STEPS_S.at(-1);
  const stride = Math.min(step, 900); // every zone lies on the quarter hour
  const ticks = [];
  for (let t = Math.floor((view.start - step) / stride) * stride; t < view.end; t += stride) {
    const wall = t + zoneOffset(t);
    if (wall % step) continue;
    const text = wall % DAY ? (step < 60 ? clock(t) : minute(t)) : date(t);
    const fits = (1 - shareOf(t)) * element.clientWidth > CHARACTER_PX * (text.length + 1);
    ticks.push(h(wall % DAY ? "span" : "span.major", { style: { left: `${100 * shareOf(t)}%` } }, fits ? text : "\u00a0"));
  }
  fill(element, ticks.filter((tick) => parseFloat(tick.style.left) >= 0));
}
