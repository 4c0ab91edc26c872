// The stylesheet's colours, for canvases, and the colour of a score.
import { on } from "./store.js";

const STEPS = 12;
let cached = null;
on("theme", () => (cached = null));

export function palette() {
  if (!cached) {
    const style = getComputedStyle(document.documentElement);
    const names = ["speech", "garbage", "unsure", "dead-air", "track", "hatch", "text", "muted", "panel", "sound", "wave", "accent"];
    cached = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
    cached.ramps = [ramp(cached.unsure, cached.garbage), ramp(cached.unsure, cached.speech)];
  }
  return cached;
}

function ramp(from, to) {
  const channel = (hex, i) => parseInt(hex.slice(1 + 2 * i, 3 + 2 * i), 16);
  return Array.from({ length: STEPS + 1 }, (_, step) => {
    const share = 0.22 + (0.78 * step) / STEPS; // even the faintest shows which side it is on
    return `rgb(${[0, 1, 2].map((i) => Math.round(channel(from, i) * (1 - share) + channel(to, i) * share))})`;
  });
}

/** `typical` holds the mean score of speech and of garbage, which get nearly full colour. */
export function scoreColour(score, typical) {
  if (score == null) return palette().unsure;
  const scale = Math.abs(typical[score > 0 ? "speech" : "garbage"] || score || 1);
  return palette().ramps[Number(score > 0)][Math.round(STEPS * Math.tanh((1.6 * Math.abs(score)) / scale))];
}
