// Times and amounts as text, in local time or UTC.
import { preferences } from "./store.js";

export const DAY = 86400;
export const STATES = {
  speech: "Speech",
  garbage: "Garbage",
  dead_air: "Dead air",
  no_signal: "No signal",
  not_listening: "Not listening",
};

/** Seconds by which the chosen zone is ahead of UTC at that moment. */
export const zoneOffset = (t) => (preferences.utc ? 0 : -60 * new Date(1000 * t).getTimezoneOffset());
const onTheWall = (t) => new Date(1000 * (t + zoneOffset(t)));
const dateFormat = (options) => new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
const SHORT_DATE = dateFormat({ weekday: "short", day: "numeric", month: "short" });
const LONG_DATE = dateFormat({ day: "numeric", month: "short", year: "numeric" });

export const toInput = (t) => onTheWall(t).toISOString().slice(0, 16);
export const fromInput = (text) => (text ? Date.parse(preferences.utc ? `${text}Z` : text) / 1000 : null);
export const clock = (t) => onTheWall(t).toISOString().slice(11, 19);
export const minute = (t) => clock(t).slice(0, 5);
export const date = (t) => SHORT_DATE.format(onTheWall(t));
export const moment = (t) => `${LONG_DATE.format(onTheWall(t))}, ${clock(t)}`;
export const iso = (t) => new Date(Math.round(1000 * t)).toISOString().replace(".000", "");

/** 4:05, or 1:04:05. */
export function length(seconds) {
  const [whole, two] = [Math.round(seconds), (n) => String(n).padStart(2, "0")];
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** 40 s, 12 min, 3.5 h or 6 days. */
export function roughly(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 2 * DAY ? `${+(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / DAY)} days`;
}

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)} %`;
export const signed = (value, digits = 1) => `${Number(value.toFixed(digits)) < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
export const megahertz = (hz) => (hz ? `${(hz / 1e6).toFixed(hz % 1e5 ? 2 : 1)} MHz` : "");
export const bytes = (n) => (n < 1e9 ? `${(n / 1e6).toFixed(0)} MB` : `${(n / 1e9).toFixed(1)} GB`);
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : /x$/.test(noun) ? "es" : "s"}`;
