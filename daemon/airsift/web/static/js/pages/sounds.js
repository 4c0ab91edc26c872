// The Sounds page: the known sounds, and clips that repeat and so may be adverts.
import { download, get, remove, send, url } from "../api.js";
import { ask, button, empty, field, fill, h, icon, iconButton, select, sentence, toast } from "../dom.js";
import { DAY, count, length, moment, percent, roughly } from "../format.js";
import { audio, playAt } from "../player/player.js";
import { linkTo } from "../route.js";
import { every, now, stationChoices, store } from "../store.js";

const PERIODS = [[DAY, "Last day"], [3 * DAY, "Last 3 days"], [7 * DAY, "Last week"], [31 * DAY, "Last month"]];
const ACTIONS = [["mark", "Only mark it"], ["drop", "Drop it, like an advert"], ["record", "Record from it, like a news jingle"]];
const MOST_SHOWN = 100;

const clip = new Audio();
audio.addEventListener("play", () => clip.pause());

/** Resolves to whether the range was added. */
export function askForSound({ station, start, end }, action = "mark") {
  const name = h("input", { required: true, maxLength: 200 });
  const does = select(ACTIONS, { value: action });
  const minutes = h("input", { type: "number", value: 5, min: 0.1, max: 1440, step: "any" });
  const where = select([["", "Every station"], [station, station]]);
  const howLong = Object.assign(field("Minutes to record", minutes), { hidden: true });
  does.onchange = () => (howLong.hidden = does.value !== "record");
  const fields = [field("Name", name), field("When it airs", does), howLong, field("On", where)];
  return ask(`A new sound, ${length(end - start)} long`, fields, "Add the sound", async () => {
    const record_s = howLong.hidden ? null : 60 * minutes.value;
    const stations = where.value ? [where.value] : [];
    await send("sounds", { station, start, end, name: name.value, action: does.value, record_s, stations });
    toast(`Added ${name.value}.`);
  });
}

/** The chosen period, up to the end of the archive. */
function stretch(period) {
  const end = store.status.daemon ? now() : Math.max(1, ...store.stations.map((station) => station.end));
  return { start: Math.max(0, end - period.value), end };
}

export function soundsPage(_, signal) {
  const list = h("ul.list");
  const refresh = async () => {
    const { sounds } = await get("sounds");
    const none = empty("No sounds yet. Drag over a jingle or an advert on the timeline, and choose “Use as a sound”.");
    fill(list, sounds.length ? sounds.map((sound) => soundItem(sound, refresh)) : none);
  };
  refresh();
  signal.addEventListener("abort", () => clip.pause());
  const period = select(PERIODS, { value: 7 * DAY, ariaLabel: "Period of the report" });
  const report = button([icon("download"), "Airings as CSV"], () => download("airings.csv", stretch(period)));
  const known = h("section.panel.stack", {}, h(".row.wrap", {}, h("h2.grow", { style: { minWidth: "110px" } }, "Known sounds"), period, report), list);
  return h(".page.narrow.stack", {}, known, suggestionsPanel(refresh, signal));
}

function soundItem({ name, action, record_s, stations, duration_s }, refresh) {
  const play = () => {
    const address = url("sounds/clip", { name });
    if (!clip.paused && clip.getAttribute("src") === address) return clip.pause();
    audio.pause();
    return Object.assign(clip, { src: address }).play();
  };
  const note = h("p.muted", {}, "Its clip is deleted. Its past airings stay in the timeline.");
  const discard = () => ask(`Remove ${name}?`, note, "Remove", () => remove("sounds", { name }).then(refresh));
  return h(
    "li",
    {},
    iconButton("play", "Play or stop", play),
    h(".grow", {}, h("h3.clip", {}, name), h("p.small.muted.clip", {}, `${length(duration_s)} · ${stations.join(", ") || "every station"}`)),
    h("span.tag", {}, action === "record" ? `record ${roughly(record_s)}` : action),
    iconButton("close", `Remove ${name}`, discard),
  );
}

function suggestionsPanel(added, signal) {
  const station = select([["", "All stations"], ...stationChoices()], { ariaLabel: "Station to search" });
  const period = select(PERIODS.slice(0, 3), { ariaLabel: "Period to search" });
  const start = async () => show(await send("suggestions", { station: station.value ? [station.value] : [], ...stretch(period) }));
  const controls = h(".row.wrap", {}, station, period, button("Search", start, "primary"));
  const stop = button("Stop", async () => show(await remove("suggestions")));
  const results = h("ul.list");

  function show({ running, done, suggestions, problem }) {
    [controls.hidden, stop.hidden] = [running, !running];
    if (running) fill(results, h("li", {}, h(".meter.grow.good", {}, h("i", { style: { width: `${100 * done}%` } })), percent(done)));
    else if (problem) fill(results, h("li.bad", {}, sentence(problem)));
    else if (done && !suggestions.length) fill(results, empty("Nothing repeats in that period, known sounds apart."));
    else fill(results, suggestions.slice(0, MOST_SHOWN).map((each) => suggestionItem(each, added)));
  }

  const poll = () => get("suggestions").then(show);
  poll();
  every(1, () => controls.hidden && poll(), signal);
  const advice = "Finds clips of 10 to 90 s that repeat. News repeats too, so listen first: nothing is dropped until you accept it.";
  return h("section.panel.stack", {}, h(".row.wrap", {}, h("h2.grow", { style: { minWidth: "110px" } }, "Suggestions"), controls, stop), h("p.small.muted", {}, advice), results);
}

function suggestionItem({ station, start, duration_s, airings }, added) {
  const end = start + duration_s;
  const stations = [...new Set(airings.map((airing) => airing.station))].join(", ");
  const links = airings.map((a) => h("p.small", {}, h("a", { href: linkTo(a.station, a.start) }, `${moment(a.start)} on ${a.station}`)));
  const accept = async () => {
    if (await askForSound({ station, start, end }, "drop")) (element.remove(), added());
  };
  const element = h(
    "li",
    { style: { alignItems: "start" } },
    iconButton("play", "Play", () => playAt(station, start, { until: end })),
    h("details.grow", { style: { paddingTop: "6px" } }, h("summary", {}, `${roughly(duration_s)}, ${count(airings.length, "airing")} on ${stations}`), links),
    button("Accept", accept),
  );
  return element;
}
