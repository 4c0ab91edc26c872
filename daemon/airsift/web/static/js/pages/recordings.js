// The Recordings page: filter, play, star and annotate.
import { download, get } from "../api.js";
import { button, field, fill, h, icon, iconButton, select } from "../dom.js";
import { fromInput, iso, length, moment, toInput } from "../format.js";
import { annotate, audioUrl, open, player } from "../player/player.js";
import { linkTo, remember } from "../route.js";
import { on, stationChoices } from "../store.js";

const PAGE = 100;
const LAYERS = [
  ["", "Any"],
  ...["speech", "telephone", "music", "noise"].map((layer) => [`layer ${layer}`, `With ${layer}`]),
  ...["telephone", "music", "noise"].map((layer) => [`without ${layer}`, `Without ${layer}`]),
];

function filters(given, onchange) {
  const time = (name) => {
    const t = Date.parse(given.get(name));
    return h("input", { type: "datetime-local", value: t ? toInput(t / 1000) : "" });
  };
  const minutes = (name, placeholder) =>
    h("input", { type: "number", min: 0, step: "any", placeholder, ariaLabel: `${placeholder} minutes`, value: given.get(name) / 60 || "" });
  const station = select([["", "All"], ...stationChoices()], { value: given.get("station") ?? "" });
  const [start, end] = [time("start"), time("end")];
  const [shortest, longest] = [minutes("min_duration_s", "Min"), minutes("max_duration_s", "Max")];
  const chosen = ["layer", "without"].find((name) => given.has(name));
  const layer = select(LAYERS, { value: chosen ? `${chosen} ${given.get(chosen)}` : "" });
  const starred = h("input", { type: "checkbox", checked: given.has("starred") });
  const read = () => ({
    station: station.value,
    start: start.value && iso(fromInput(start.value)),
    end: end.value && iso(fromInput(end.value)),
    min_duration_s: 60 * shortest.value || null,
    max_duration_s: 60 * longest.value || null,
    ...Object.fromEntries(layer.value ? [layer.value.split(" ")] : []),
    starred: starred.checked || null,
  });
  const element = h(
    ".filters.row.wrap",
    { onchange },
    field("Station", station),
    field("Layer", layer),
    field("From", start),
    field("To", end),
    field("Length in minutes", h(".row", {}, shortest, longest)),
    h("label.button", {}, starred, "Starred"),
    h(".grow.wide-only"),
    button([icon("download"), "CSV"], () => download("recordings.csv", read())),
  );
  return { element, read };
}

function item(recording, signal) {
  const { station, id, start, duration_s, layers } = recording;
  const star = iconButton("star", "Star", () => annotate(recording, { starred: !recording.starred }), "quiet.star");
  const note = h("input.grow", { placeholder: "Add a note", ariaLabel: "Note", maxLength: 10000 });
  note.onchange = () => annotate(recording, { note: note.value });
  const element = h(
    "li",
    {},
    iconButton("play", "Play", () => open(recording)),
    h("a.when.figures.clip", { href: linkTo(station, start), title: "Show on the timeline" }, moment(start)),
    h("span.name.clip", {}, station),
    h("span.length.figures.muted", {}, length(duration_s)),
    h(".layers.row", {}, layers.map((layer) => h("span.tag", {}, layer))),
    note,
    star,
    h("a.button.square.quiet", { href: audioUrl(recording), download: "", title: "Download" }, icon("download")),
  );
  const is = (other) => other?.station === station && other.id === id;
  const showNote = (saved) => {
    star.ariaPressed = Object.assign(recording, saved).starred;
    if (document.activeElement !== note) note.value = recording.note;
  };
  const showPlaying = () => element.classList.toggle("playing", is(player.recording));
  on("note", (saved) => is(saved) && showNote(saved), signal);
  on("recording", showPlaying, signal);
  showNote({});
  showPlaying();
  return element;
}

export function recordingsPage(parameters, signal) {
  const list = h("ul.list");
  const foot = h(".empty");
  let showing = new AbortController();
  signal.addEventListener("abort", () => showing.abort());

  async function more() {
    const mine = showing.signal;
    const found = await get("recordings", { ...form.read(), limit: PAGE, skip: list.children.length || null });
    if (mine.aborted) return;
    list.append(...found.recordings.map((recording) => item(recording, mine)));
    fill(foot, found.more ? button("Show older", more) : !list.children.length && "No recording matches.");
    foot.hidden = !foot.textContent;
  }

  function search() {
    showing.abort();
    showing = new AbortController();
    remember("recordings", form.read());
    fill(list);
    fill(Object.assign(foot, { hidden: false }), "Searching");
    return more();
  }

  const form = filters(parameters, search);
  search();
  return h(".page.narrow.stack", {}, form.element, h(".panel.recordings", {}, list, foot));
}
