// The player's controls, at the foot of every page.
import { button, fill, h, icon, iconButton, select, toast } from "../dom.js";
import { clock, date, length } from "../format.js";
import { bindKeys } from "../keys.js";
import { linkTo } from "../route.js";
import { on, prefer, preferences } from "../store.js";
import { annotate, audio, audioUrl, close, next, player, position, previous, seekBy, toggle } from "./player.js";
import { waveform } from "./waveform.js";

const SPEEDS = [1, 1.25, 1.5, 1.75, 2];
const toggleStar = () => player.recording && !player.recording.unfinished && annotate(player.recording, { starred: !player.recording.starred });

async function copyLink() {
  if (!player.recording) return;
  const link = new URL(linkTo(player.recording.station, position()), location.href).href;
  // Browsers give the clipboard only to localhost and HTTPS.
  if (!navigator.clipboard) return prompt("A link to this moment", link);
  await navigator.clipboard.writeText(link);
  toast("Copied a link to this moment.");
}

function changeSpeed(step) {
  prefer({ speed: SPEEDS[SPEEDS.indexOf(preferences.speed) + step] ?? preferences.speed });
}

export function dock() {
  const name = h("h3.clip");
  const when = h("time.small.muted.clip", { style: { display: "block" } });
  const elapsed = h("output.small.muted.wide-only");
  const play = iconButton("play", "Play", toggle, "primary.play");
  const star = iconButton("star", "Star", toggleStar, "quiet.star");
  const save = h("a.button.square.quiet", { title: "Download this recording", download: "" }, icon("download"));
  const skip = button("Skip music", () => prefer({ skipMusic: !preferences.skipMusic }), "quiet.small.wide-only");
  const speed = select(SPEEDS.map((s) => [s, `${s}×`]), { ariaLabel: "Speed" });
  const note = h("input.grow", { ariaLabel: "Note", maxLength: 10000 });
  let noted = null; // playback may run on while a note is being typed
  speed.onchange = () => (prefer({ speed: Number(speed.value) }), speed.blur());
  note.onfocus = () => (noted = player.recording);
  note.onchange = () => annotate(noted, { note: note.value }).then(() => note.blur());
  note.onblur = () => noted !== player.recording && showRecording();

  const transport = [iconButton("previous", "Previous", previous), play, iconButton("next", "Next", next), speed];
  const tools = [star, iconButton("link", "Copy a link to this moment", copyLink), save, skip];
  const title = h("", {}, h(".row", {}, name, h(".grow"), elapsed), when);
  const element = h(
    "section.dock",
    { hidden: true, ariaLabel: "Player" },
    h(".controls", {}, title, h(".row", {}, transport)),
    waveform(),
    h(".notes", {}, h(".row", {}, tools), h(".row", {}, note, iconButton("close", "Close the player", close))),
  );

  function showRecording() {
    const { recording } = player;
    element.hidden = !recording;
    if (!recording) return;
    const { rds } = recording;
    fill(name, recording.station, rds?.name && [" ", h("span.tag", { title: rds.radiotext ?? "" }, rds.name)]);
    star.ariaPressed = recording.starred;
    star.disabled = note.disabled = save.hidden = Boolean(recording.unfinished);
    note.placeholder = recording.unfinished ? "Still being recorded" : "Add a note";
    skip.ariaPressed = preferences.skipMusic;
    speed.value = preferences.speed;
    save.href = audioUrl(recording);
    if (document.activeElement !== note) note.value = recording.note;
  }

  function showPosition() {
    if (!player.recording) return;
    when.textContent = player.waiting ? "Waiting for the next recording" : `${date(position())}, ${clock(position())}`;
    elapsed.textContent = `${length(audio.currentTime)} / ${length(player.recording.duration_s)}`;
    const verb = audio.paused ? "Play" : "Pause";
    if (play.title !== verb) fill(Object.assign(play, { title: verb, ariaLabel: verb }), icon(verb.toLowerCase()));
  }

  on("recording note speed skipMusic", showRecording);
  on("jump playhead utc", showPosition);
  bindKeys({
    " ": toggle,
    arrowleft: (event) => seekBy(event.shiftKey ? -30 : -5),
    arrowright: (event) => seekBy(event.shiftKey ? 30 : 5),
    n: next,
    p: previous,
    "[": () => changeSpeed(-1),
    "]": () => changeSpeed(1),
    f: toggleStar,
    c: copyLink,
  });
  return element;
}
