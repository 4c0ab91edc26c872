// The selected range, and what can be done with it.
import { download, get, send } from "../api.js";
import { button, fill, h, icon, iconButton, select, swatch, toast } from "../dom.js";
import { clock, count, date, length } from "../format.js";
import { bindKeys } from "../keys.js";
import { askForSound } from "../pages/sounds.js";
import { playAt, player, position } from "../player/player.js";
import { emit, on, prefer, preferences } from "../store.js";
import { fit } from "./view.js";

/** Null, or { station, start, end }. */
export let range = null;

export function setRange(station, a, b) {
  range = station ? { station, start: Math.min(a, b), end: Math.max(a, b) } : null;
  emit("range");
}

async function label(label) {
  if (!range) return;
  await send("labels", { ...range, label });
  toast(label ? `Labelled as ${label}. Retrain on the Teach page.` : "Removed the labels.");
  setRange(null);
  emit("labels");
}

async function save() {
  if (!range) return;
  const wanted = { ...range, format: preferences.format };
  const size = await get("export/size", wanted); // a refused download would fail without a word
  toast(`Joining ${length(size.duration_s)} from ${count(size.recordings, "recording")}.`);
  download("export", wanted);
}

function markAtPlayhead(edge) {
  if (!player.recording) return;
  const { station, start, duration_s } = player.recording;
  const other = range?.station === station ? range : { start, end: start + duration_s };
  const [t, end] = [position(), start + duration_s];
  if (edge === "start") setRange(station, t, other.end > t ? other.end : end);
  else setRange(station, other.start < t ? other.start : start, t);
}

export function rangeActions(signal) {
  const title = h(".title.small.figures");
  const formats = [["flac", "FLAC"], ["opus", "Opus"], ["wav", "WAV"]];
  const format = select(formats, { value: preferences.format, ariaLabel: "Format" });
  format.onchange = () => prefer({ format: format.value });
  const element = h(
    "section.actions.panel.row.wrap",
    { ariaLabel: "Selected range" },
    title,
    iconButton("play", "Play the range", () => playAt(range.station, range.start, { until: range.end })),
    iconButton("zoom", "Zoom to the range", () => fit(range.start, range.end)),
    button([icon("download"), "Download"], save, "primary"),
    format,
    button("Use as a sound", () => askForSound(range)),
    button([swatch("speech"), "Speech"], () => label("speech")),
    button([swatch("garbage"), "Garbage"], () => label("garbage")),
    button("Unlabel", () => label(null)),
    iconButton("close", "Clear the range", () => setRange(null), "quiet.dismiss"),
  );
  const update = () => {
    element.hidden = !range;
    if (!range) return;
    const { station, start, end } = range;
    const times = `${clock(start)} to ${date(start) === date(end) ? "" : `${date(end)}, `}${clock(end)}`;
    fill(title, h("h3.clip", {}, `${length(end - start)} of ${station}`), h("p.muted.clip", {}, times));
  };
  on("range", update, signal);
  update();
  const labels = { s: () => label("speech"), g: () => label("garbage") };
  const edges = { i: () => markAtPlayhead("start"), o: () => markAtPlayhead("end") };
  bindKeys({ ...labels, ...edges, e: save, escape: () => setRange(null) }, signal);
  return element;
}
