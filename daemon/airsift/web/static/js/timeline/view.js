// Which stretch of time the timeline shows.
import { DAY } from "../format.js";
import { emit, now, store } from "../store.js";

const [SHORTEST_S, LONGEST_S] = [60, 31 * DAY];
const LIVE_MARGIN = 0.02;
const limited = (span) => Math.min(Math.max(span, SHORTEST_S), LONGEST_S);

export const view = {
  start: null,
  span: 3600,
  live: false,
  get end() {
    return this.start + this.span;
  },
};

export const shareOf = (t) => (t - view.start) / view.span;
export const timeAt = (share) => view.start + share * view.span;

export function show(start, span = view.span, live = false) {
  span = limited(span);
  Object.assign(view, { start: Math.min(Math.max(start, 0), 2 ** 34), span, live });
  emit("view");
}

export const follow = (span = view.span) => show(now() - (1 - LIVE_MARGIN) * limited(span), span, true);
export const pan = (share) => show(view.start + share * view.span);
export const centre = (t, span = view.span) => show(t - limited(span) / 2, span);
export const fit = (start, end) => centre((start + end) / 2, 1.04 * (end - start));

/** Keeps the moment at `share` of the width in its place. */
export function zoom(span, share) {
  if (view.live && share == null) return follow(span);
  show(timeAt(share ?? 0.5) - (share ?? 0.5) * limited(span), span);
}

/** The last hour of a running daemon, or else the last day that the archive holds. */
export function showLatest() {
  const stored = store.stations.filter((station) => station.end);
  const end = Math.max(...stored.map((station) => station.end));
  const start = Math.min(...stored.map((station) => station.start));
  if (!stored.length) follow(600);
  else if (store.status.daemon && now() - end < 3600) follow(now() - start < 600 ? 600 : 3600);
  else fit(Math.max(start, end - DAY), end);
}
