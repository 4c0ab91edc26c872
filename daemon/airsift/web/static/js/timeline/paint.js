// Draws one station's bar: known sounds on top, then the scores, what was kept, and the labels.
import { DAY, STATES } from "../format.js";
import { palette, scoreColour } from "../palette.js";
import { shareOf, view } from "./view.js";

// The top and the height of each strip, in CSS pixels.
const SOUNDS = [0, 5];
const BAR = [7, 46];
const KEPT = [56, 4];
const LABELS = [7, 15];

const TILES = {
  dead_air: ["dead-air", (x, y) => y % 4 < 2],
  no_signal: ["hatch", (x, y) => (x + y) % 6 < 2],
  not_listening: ["hatch", (x, y) => x % 6 === 2 && y % 6 === 2],
};
const patterns = new WeakMap();

function patternsFor(context) {
  const colours = palette();
  if (!patterns.has(colours)) {
    const made = Object.entries(TILES).map(([state, [colour, isInked]]) => {
      const tile = Object.assign(document.createElement("canvas"), { width: 12, height: 12 });
      const ink = tile.getContext("2d");
      for (let i = 0; i < 144; i++) {
        const [x, y] = [i % 12, Math.floor(i / 12)];
        ink.fillStyle = isInked(x, y) ? colours[colour] : colours.track;
        ink.fillRect(x, y, 1, 1);
      }
      return [state, context.createPattern(tile, "repeat")];
    });
    patterns.set(colours, Object.fromEntries(made));
  }
  return patterns.get(colours);
}

/** `data` is the station's part of the last answer, which may be for an earlier view. */
export function paint(canvas, data) {
  const [width, scale] = [canvas.clientWidth, devicePixelRatio];
  Object.assign(canvas, { width: Math.round(width * scale), height: Math.round(canvas.clientHeight * scale) });
  const context = canvas.getContext("2d");
  const [colours, tiles] = [palette(), patternsFor(context)];
  context.scale(scale, scale);
  context.font = `600 10.5px ${getComputedStyle(canvas).fontFamily}`;
  // Edges fall on the screen's own pixels, so that neighbours meet without a seam.
  const x = (t) => Math.round(Math.min(Math.max(shareOf(t), -0.01), 1.01) * width * scale) / scale;
  const box = (start, end, [top, height], fill, leastWidth = 0) => {
    context.fillStyle = fill;
    context.fillRect(x(start), top, Math.max(x(end) - x(start), leastWidth), height);
  };
  const caption = (text, start, end, y, fill, ground) => {
    const [left, needed] = [Math.max(x(start), 0), context.measureText(text).width + 10];
    if (x(end) - left < needed) return;
    context.fillStyle = ground;
    context.fillRect(left, y - 11, needed, 15);
    context.fillStyle = fill;
    context.fillText(text, left + 5, y);
  };

  box(view.start, view.end, BAR, colours.track);
  if (!data) return;
  box(data.start, Math.max(data.start, data.end), BAR, tiles.not_listening);
  for (const midnight of data.pending_days) box(midnight, midnight + DAY, BAR, colours.track);
  (data.chunks ? paintChunks : paintBins)(data, box, tiles);
  for (const { start, duration_s, reason } of data.gaps) {
    caption(reason, start, start + duration_s, 34, colours.muted, colours.track);
  }
  for (const { start, duration_s, name } of data.airings ?? []) {
    box(start, start + duration_s, SOUNDS, colours.sound, 2);
    caption(name, start, start + duration_s, 49, colours.panel, colours.sound);
  }
  for (const { start, duration_s, label } of data.labels) {
    box(start, start + duration_s, LABELS, colours.text, 2);
    box(start, start + duration_s, [LABELS[0] + 2, LABELS[1] - 4], colours[label], 2);
    caption(STATES[label], start, start + duration_s, LABELS[0] + 11, colours.panel, colours.text);
  }
}

function paintChunks({ chunks, typical_scores }, box, tiles) {
  const colours = palette();
  chunks.start.forEach((start, i) => {
    const end = start + chunks.duration_s[i] + 0.002;
    box(start, end, BAR, tiles[chunks.state[i]] ?? scoreColour(chunks.score[i], typical_scores));
    if (chunks.kept[i]) box(start, end, KEPT, colours.muted);
    // The filter overruled the score: the foot of the chunk shows what it counts as.
    if (chunks.overruled[i]) box(start, end, [BAR[0] + BAR[1] - 12, 12], colours[chunks.state[i]] ?? "transparent");
  });
}

/** A bin is stacked from its states, so the height of the blue is the share of speech. */
function paintBins({ bins, typical_scores }, box, tiles) {
  bins.kept_s.forEach((kept_s, i) => {
    const start = bins.start + i * bins.step_s;
    const end = start + bins.step_s;
    let bottom = BAR[0] + BAR[1];
    for (const state of ["speech", "garbage", "dead_air", "no_signal"]) {
      const height = Math.min((BAR[1] * bins[`${state}_s`][i]) / bins.step_s, bottom - BAR[0]);
      if (!height) continue;
      // An overruled chunk may be all that a bin has of its state, so the state picks the side.
      const score = (Math.abs(bins[`${state}_score`]?.[i]) || 1e-9) * (state === "speech" ? 1 : -1);
      box(start, end, [(bottom -= height), height], tiles[state] ?? scoreColour(score, typical_scores));
    }
    const opacity = Math.round(255 * Math.min(kept_s / bins.step_s, 1)).toString(16).padStart(2, "0");
    if (kept_s) box(start, end, KEPT, palette().muted + opacity);
  });
}
