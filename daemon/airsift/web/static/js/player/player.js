// Playback: one recording after another, by the clock on the wall.
import { get, send, url } from "../api.js";
import { toast } from "../dom.js";
import { roughly } from "../format.js";
import { emit, on, preferences, receivedHere } from "../store.js";

export const CHUNK_S = 110220 / 22050;
const SEAM_S = 0.05;
const WAIT_S = 5;

export const audio = new Audio();
/** `recording` is as the API lists it, with its scores, layers and RDS. `until` ends an excerpt. */
export const player = { recording: null, until: null, waiting: false };
export const position = () => player.recording.start + audio.currentTime;
export const audioUrl = ({ station, id, samples, unfinished }) =>
  unfinished ? url("unfinished/audio", { station, id, samples }) : url("audio", { station, id });
const endOf = (recording) => recording.start + recording.duration_s;

let turn = 0; // a later request wins, whichever is answered first
let lastChunk = -1;

async function find(station, parameters) {
  return (await get("recordings", { station, limit: 1, order: "oldest", ...parameters })).recordings[0];
}

async function findUnfinished(station, start, end) {
  const { recording } = await get("unfinished", { station, start });
  return recording && recording.start < (end ?? Infinity) && { ...recording, unfinished: true, starred: false, note: "" };
}

async function withDetails(recording) {
  const { sidecar, starred, note } = await get("recording", { station: recording.station, id: recording.id });
  return { ...recording, starred, note, scores: sidecar.scores, layers: sidecar.layers, rds: sidecar.rds };
}

/** Plays from a moment, or from the first recording after it. Resolves to whether there is one. */
export async function playAt(station, t, { until = null, paused = false, quietly = false } = {}) {
  const mine = ++turn;
  const start = Math.max(0, t + SEAM_S);
  const recording = (await find(station, { start, end: until })) ?? (await findUnfinished(station, start, until));
  if (mine !== turn) return true;
  if (recording) {
    if (!quietly && recording.start - t > CHUNK_S) {
      toast(`No recording there. Skipping ${roughly(recording.start - t)} to the next.`);
    }
    await open(recording, t, { until, paused });
  } else if (!quietly) {
    toast(until ? "There is no recording of this." : "There is no recording from there on.");
  }
  return Boolean(recording);
}

export async function open(recording, t = recording.start, { until = null, paused = false } = {}) {
  const mine = ++turn;
  if (!player.recording || audioUrl(player.recording) !== audioUrl(recording) || audio.error) {
    const detailed = recording.unfinished ? recording : await withDetails(recording);
    if (mine !== turn) return;
    player.recording = detailed;
    audio.src = audioUrl(recording);
    emit("recording");
  }
  Object.assign(player, { until, waiting: false });
  audio.currentTime = Math.max(0, t - recording.start);
  lastChunk = Math.floor(audio.currentTime / CHUNK_S);
  emit("jump");
  if (paused) audio.pause();
  else await audio.play();
}

export function toggle() {
  if (!player.recording) return;
  player.until = null;
  return audio.paused ? audio.play() : audio.pause();
}

export function seekBy(seconds) {
  if (!player.recording) return;
  player.until = null;
  audio.currentTime = Math.max(0, audio.currentTime + seconds);
}

export async function next() {
  const { recording } = player;
  if (recording && !(await playAt(recording.station, endOf(recording), { quietly: true }))) {
    toast("This is the last recording.");
  }
}

export async function previous() {
  const { recording } = player;
  if (!recording) return;
  const wanted = { end: recording.start - SEAM_S, order: "newest" };
  await open((audio.currentTime < 3 && (await find(recording.station, wanted))) || recording);
}

export function close() {
  turn++;
  audio.pause();
  player.recording = null;
  emit("recording");
}

export async function annotate({ station, id }, changes) {
  const saved = await send("note", { station, id, ...changes }, "PUT");
  if (player.recording?.station === station && player.recording.id === id) Object.assign(player.recording, saved);
  emit("note", { station, id, ...saved });
}

async function runOn() {
  const { recording, until } = player;
  if (!recording || !audio.ended || (until && until <= endOf(recording) + SEAM_S)) return;
  if (await playAt(recording.station, endOf(recording), { until, quietly: true })) return;
  player.waiting = !until && Boolean(receivedHere(recording.station));
  emit("playhead");
  const mine = turn;
  if (player.waiting) setTimeout(() => mine === turn && runOn(), 1000 * WAIT_S);
}

/** A station that keeps everything has music inside its recordings. Seeking into it still plays it. */
function skipMusic() {
  const chunk = Math.floor(audio.currentTime / CHUNK_S);
  const arrived = chunk === lastChunk + 1;
  lastChunk = chunk;
  const { scores } = player.recording;
  const isGarbage = (i) => scores[i] != null && scores[i] <= 0;
  if (!arrived || chunk < 2 || isGarbage(chunk - 2) || !isGarbage(chunk - 1)) return;
  let end = chunk;
  while (isGarbage(end)) end++;
  if (end - chunk > 2) audio.currentTime = (end - 1) * CHUNK_S; // a chunk of margin on each side
}

function applySpeed() {
  audio.playbackRate = audio.defaultPlaybackRate = preferences.speed;
}

audio.addEventListener("ended", runOn);
audio.addEventListener("seeking", () => (lastChunk = Math.floor(audio.currentTime / CHUNK_S)));
audio.addEventListener("error", () => {
  const { recording } = player;
  // An unfinished one has most likely been published meanwhile, under its final name.
  if (!recording?.unfinished) return toast("This recording cannot be played.", "failure");
  const [mine, t] = [turn, position()];
  setTimeout(() => mine === turn && playAt(recording.station, t, { until: player.until }), 1000);
});
audio.addEventListener("timeupdate", () => {
  if (!player.recording) return;
  if (player.until && position() >= player.until && !audio.ended) audio.pause();
  else if (!player.until && preferences.skipMusic && !audio.seeking) skipMusic();
  emit("playhead");
});
for (const name of ["play", "pause"]) audio.addEventListener(name, () => emit("playhead"));
on("speed", applySpeed);
applySpeed();
