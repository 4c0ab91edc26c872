// Everything that is wrong now, here or on any mirrored box.
import { roughly } from "./format.js";
import { now, store } from "./store.js";

const STALE_MIRROR_S = 1800;

/** Alarms, and the faults that have not lasted long enough to be alarms yet. */
export function troublesOf(status) {
  if (!status) return [];
  const parts = [...status.receivers, ...status.stations, { name: "storage", ...status.disk }];
  const fresh = parts.filter(({ name, problem }) => problem && !status.alarms.some((a) => a.subject === name));
  return [...status.alarms, ...fresh.map(({ name, problem }) => ({ subject: name, message: problem }))];
}

export function troubles() {
  const { daemon, boxes } = store.status;
  const found = troublesOf(daemon);
  if (boxes.length && now() - boxes[0].checked > STALE_MIRROR_S) {
    const message = `the bucket was last checked ${roughly(now() - boxes[0].checked)} ago. Is airsift mirror running?`;
    found.push({ subject: "mirror", message });
  }
  for (const { name, quiet, stopped, reported, status } of boxes) {
    const message = stopped ? "this box was shut down" : "this box has gone quiet";
    if (quiet || stopped) found.push({ subject: name, message, since: reported });
    else found.push(...troublesOf(status).map((t) => ({ ...t, subject: `${name}/${t.subject}` })));
  }
  return found;
}
