// What lies under the pointer, in words.
import { fill, h } from "../dom.js";
import { DAY, STATES, clock, date, minute, percent, signed } from "../format.js";
import { now } from "../store.js";

const element = h(".tooltip.figures", { hidden: true });
document.body.append(element);

export const hideTooltip = () => (element.hidden = true);

/** `slack_s` is a pixel or two, so that the narrowest marks can still be pointed at. */
export function showTooltip(event, data, t, slack_s) {
  if (!data || t > now()) return hideTooltip();
  const at = (spans) => (spans ?? []).filter((s) => s.start - slack_s <= t && t < s.start + s.duration_s + slack_s);
  const unheard = () => {
    if (data.pending_days.includes(t - (t % DAY))) return "Reading this day";
    if (t > data.end) return "Not known yet";
    return `Not listening: ${at(data.gaps)[0]?.reason ?? "airsift was not running"}`;
  };
  const lines = [
    ...((data.chunks ? describeChunk(data.chunks, t) : describeBin(data.bins, t)) ?? [unheard()]),
    ...(data.bins ? at(data.gaps).map((gap) => `Not listening: ${gap.reason}`) : []),
    ...at(data.airings).map(({ name, action }) => `Sound: ${name} (${action})`),
    ...at(data.labels).map(({ label }) => `Labelled as ${label}`),
  ];
  fill(element, h("b", {}, `${date(t)}, ${clock(t)}`), [...new Set(lines)].filter(Boolean).map((line) => h("p", {}, line)));
  element.hidden = false;
  element.style.left = `${Math.min(event.clientX + 14, innerWidth - element.offsetWidth - 8)}px`;
  element.style.top = `${Math.min(event.clientY + 18, innerHeight - element.offsetHeight - 8)}px`;
}

const snr = (db) => db != null && `SNR ${db.toFixed(0)} dB`;

function describeChunk(chunks, t) {
  const i = chunks.start.findIndex((start, i) => start <= t && t < start + chunks.duration_s[i] + 0.002);
  if (i < 0) return null;
  return [
    `${STATES[chunks.state[i]]}, ${chunks.kept[i] ? "kept" : "not kept"}`,
    chunks.score[i] != null && `Score ${signed(chunks.score[i])}${chunks.overruled[i] ? ", overruled by its neighbours" : ""}`,
    snr(chunks.snr_db[i]),
  ];
}

function describeBin(bins, t) {
  const i = Math.floor((t - bins.start) / bins.step_s);
  const states = Object.keys(STATES).filter((state) => bins[`${state}_s`]?.[i]);
  if (!states.length) return null;
  const start = bins.start + i * bins.step_s;
  return [
    `From ${minute(start)} to ${minute(start + bins.step_s)}:`,
    ...states.map((state) => `${STATES[state]} ${percent(bins[`${state}_s`][i] / bins.step_s)}`),
    snr(bins.snr_db[i]),
  ];
}
