// What every page shares: preferences, the list of stations, and the daemon's status.
import { get } from "./api.js";

const events = new EventTarget();
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

/** Listens until `signal` aborts, as a page's does when it is left. */
export function on(names, listener, signal) {
  for (const name of names.split(" ")) events.addEventListener(name, (e) => listener(e.detail), { signal });
}

/** Repeats while the tab is in view, and never overlaps itself. */
export function every(seconds, step, signal) {
  let busy = false;
  const tick = async () => {
    if (busy || document.hidden) return;
    busy = true;
    try {
      await step();
    } catch {
      // The header says when the console is out of reach, and the next tick tries again.
    }
    busy = false;
  };
  const timer = setInterval(tick, 1000 * seconds);
  document.addEventListener("visibilitychange", tick, { signal });
  signal?.addEventListener("abort", () => clearInterval(timer));
}

export const preferences = {
  utc: false,
  theme: null,
  speed: 1,
  skipMusic: true,
  format: "flac",
  ...JSON.parse(localStorage.getItem("airsift")),
};

export function prefer(changes) {
  localStorage.setItem("airsift", JSON.stringify(Object.assign(preferences, changes)));
  for (const name of Object.keys(changes)) emit(name);
}

export const store = { stations: [], status: null, reachable: true };

let clockOffset = 0;
/** By the box's clock, which is the one that the timeline follows. */
export const now = () => Date.now() / 1000 + clockOffset;

export async function refreshStatus() {
  try {
    store.status = await get("status");
    store.reachable = true;
    clockOffset = store.status.now - Date.now() / 1000;
  } catch (error) {
    store.reachable = false;
    throw error;
  } finally {
    emit("status");
  }
}

export async function refreshStations() {
  const names = () => JSON.stringify(store.stations.map((station) => station.name));
  const before = names();
  store.stations = (await get("stations")).stations;
  if (names() !== before) emit("stations");
}

export const stationChoices = () => store.stations.map(({ name }) => [name, name]);
export const receivedHere = (name) => store.status.daemon?.stations.find((s) => s.name === name);
export const boxOf = (station) => store.status.boxes.find((box) => station.startsWith(`${box.name}/`));

/** The latest word on a station, from this daemon or from the box that it is mirrored from. */
export function statusOf(name) {
  const box = boxOf(name);
  const remote = box && !box.quiet && !box.stopped && box.status?.stations;
  return receivedHere(name) ?? (remote || []).find((s) => `${box.name}/${s.name}` === name);
}

const UNDECIDED_S = 25;

/** What lies after this moment is no downtime: it is still in the gate, or on its box. */
export function knownUntil(station) {
  if (receivedHere(station)) return now() - UNDECIDED_S;
  const box = boxOf(station);
  return box && !box.stopped ? box.reported - UNDECIDED_S : now();
}
