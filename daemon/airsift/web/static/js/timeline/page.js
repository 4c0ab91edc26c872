// The Timeline page. It redraws at once from what it has, and then asks for the rows in sight.
import { get } from "../api.js";
import { empty, h, iconButton } from "../dom.js";
import { iso } from "../format.js";
import { bindKeys } from "../keys.js";
import { playAt, player, position } from "../player/player.js";
import { remember } from "../route.js";
import { every, knownUntil, now, on, store } from "../store.js";
import { drawAxis } from "./axis.js";
import { attachGestures } from "./gestures.js";
import { rangeActions } from "./range.js";
import { Row } from "./row.js";
import { legend, toolbar } from "./toolbar.js";
import { hideTooltip } from "./tooltip.js";
import { centre, follow, pan, shareOf, show, showLatest, timeAt, view, zoom } from "./view.js";

const PENDING_ROWS_A_REQUEST = 8; // their month fits in the memory of a console that cannot save

export function timelinePage(parameters, signal) {
  if (!store.stations.length) return h(".page", {}, empty("This archive holds no station yet."));
  const selecting = iconButton("select", "Select a range by dragging", null, "touch-only");
  selecting.onclick = () => (selecting.ariaPressed = selecting.ariaPressed !== "true");
  const selects = (event) =>
    event.pointerType === "mouse" ? !event.shiftKey && event.buttons === 1 : selecting.ariaPressed === "true";
  const rows = store.stations.map((station) => new Row(station, selects, signal));
  const axis = h(".axis");
  attachGestures(axis);
  const board = h(".board.panel", {}, axis, rows.map((row) => row.element));
  const page = h(".page", {}, toolbar(zoomTo, selecting, signal), board, legend(), rangeActions(signal));

  const inSight = new Set();
  const each = (method) => () => inSight.forEach((row) => row[method]());
  const draw = oncePerFrame(() => signal.aborted || (drawAxis(axis), each("draw")()));
  const load = loader(inSight, () => axis.clientWidth, draw, signal);
  const resized = new ResizeObserver(() => (draw(), load()));
  const scrolled = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      inSight[isIntersecting ? "add" : "delete"](rows.find((row) => row.element === target));
    }
    each("drawStatus")();
    draw();
    load();
  });
  resized.observe(axis);
  rows.forEach((row) => scrolled.observe(row.element));
  signal.addEventListener("abort", () => (resized.disconnect(), scrolled.disconnect(), hideTooltip()));

  let [ticking, saving] = [false, null];
  on("view", () => {
    draw();
    if (ticking) return;
    load();
    clearTimeout(saving); // browsers limit how often the address may change
    const address = { from: view.live ? null : iso(Math.round(view.start)), span: Math.round(view.span) };
    saving = setTimeout(() => signal.aborted || remember("timeline", address), 300);
  }, signal);
  every(1, () => {
    ticking = true;
    if (view.live) follow();
    ticking = false;
    if (view.end > now() - 600 && load.age_s() > Math.max(4, view.span / 400)) return load();
  }, signal);
  on("theme", draw, signal);
  on("labels", load, signal);
  on("status", each("drawStatus"), signal);
  on("range playhead jump recording", each("drawMarks"), signal);
  followPlayhead(signal);
  bindViewKeys(rows, signal);
  openView(parameters, rows);
  return page;
}

function openView(parameters, rows) {
  const [t, from] = ["t", "from"].map((name) => Date.parse(parameters.get(name)) / 1000);
  const [span, row] = [Number(parameters.get("span")), rows.find((r) => r.name === parameters.get("station"))];
  if (t) {
    centre(t, span || 600);
    if (row) playAt(row.name, t, { paused: true }).then(() => row.element.scrollIntoView({ block: "nearest" }));
  } else if (from) show(from, span || 3600);
  else if (span || view.live) follow(span || view.span);
  else if (view.start === null) showLatest();
  else show(view.start);
}

const playheadShare = () => (player.recording ? shareOf(position()) : -1);
const isShown = (share) => share >= 0 && share <= 1;

/** About the playhead if it is in view, and never further into the future than it must. */
function zoomTo(span) {
  zoom(span, isShown(playheadShare()) && !view.live ? playheadShare() : null);
  if (!view.live && span > 3600 && view.start < now() && view.end > now() + 0.1 * span) show(now() - 0.98 * span);
}

/** Turns the page when playback runs out of the view, unless the user has looked elsewhere. */
function followPlayhead(signal) {
  let wasShown = false;
  on("view", () => (wasShown = isShown(playheadShare())), signal);
  on("playhead jump", () => {
    if (wasShown && player.recording && !view.live && !isShown(playheadShare())) show(position() - 0.1 * view.span);
    wasShown = isShown(playheadShare());
  }, signal);
}

function bindViewKeys(rows, signal) {
  const changeStation = (step) => {
    const row = rows[rows.findIndex((r) => r.name === player.recording?.station) + step];
    row?.element.scrollIntoView({ block: "nearest" });
    return row && playAt(row.name, player.recording ? position() : timeAt(0));
  };
  const closer = () => zoomTo(view.span / 2);
  const moves = { a: () => pan(-0.25), d: () => pan(0.25), l: () => follow() };
  const stations = { arrowup: () => changeStation(-1), arrowdown: () => changeStation(1) };
  bindKeys({ "+": closer, "=": closer, "-": () => zoomTo(2 * view.span), ...moves, ...stations }, signal);
}

function oncePerFrame(step) {
  let asked = false;
  return () => (asked ||= requestAnimationFrame(() => ((asked = false), step())));
}

/** One request at a time, and one more if anything changed while it was out. */
function loader(rows, width, draw, signal) {
  let [busy, stale, loadedAt] = [false, false, 0];
  const pending = () => [...rows].filter((row) => row.data?.pending_days.length);
  async function load() {
    stale = true;
    if (busy) return;
    busy = true;
    try {
      while ((stale || pending().length) && rows.size && !signal.aborted) {
        const asked = stale ? [...rows] : pending().slice(0, PENDING_ROWS_A_REQUEST);
        stale = false;
        const wanted = { start: view.start, end: view.end, bins: Math.min(Math.ceil(width() / 1.5) || 1, 4000) };
        const { start, end, stations } = await get("timeline", { ...wanted, station: asked.map((row) => row.name) });
        asked.forEach((row, i) => (row.data = { ...stations[i], start, end: Math.min(end, knownUntil(row.name)) }));
        loadedAt = now();
        draw();
      }
    } finally {
      busy = false;
    }
  }
  return Object.assign(load, { age_s: () => now() - loadedAt });
}
