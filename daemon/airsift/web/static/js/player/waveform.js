// The recording's waveform, with its scores and layers beneath.
import { get } from "../api.js";
import { fill, h, sentence } from "../dom.js";
import { palette, scoreColour } from "../palette.js";
import { on } from "../store.js";
import { CHUNK_S, audio, player } from "./player.js";

const LAYERS = ["speech", "telephone", "music", "noise"];
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

export function waveform() {
  const container = h(".waveform");
  const lanes = h("", { style: { display: "contents" } });
  const colours = () => ({ waveColor: palette().wave, progressColor: palette().accent, cursorColor: palette().text });
  const height = matchMedia("(max-width: 900px)").matches ? 32 : 48;
  const look = { height, barWidth: 2, barGap: 1, barRadius: 2, cursorWidth: 2, normalize: true };
  let surfer = null;

  async function draw() {
    const { recording } = player;
    surfer?.destroy();
    surfer = null;
    if (!recording) return;
    const { peaks } = recording.peaks ? recording : await get("peaks", { station: recording.station, id: recording.id });
    if (recording !== player.recording || surfer) return;
    const data = { media: audio, peaks: [peaks], duration: recording.duration_s };
    surfer = WaveSurfer.create({ container, dragToSeek: true, ...data, ...look, ...colours() });
    surfer.on("interaction", () => (player.until = null));
  }

  const drawLanes = () => fill(lanes, player.recording && lanesOf(player.recording));
  container.style.height = `${height}px`;
  on("recording", draw);
  on("recording theme", drawLanes);
  on("theme", () => surfer?.setOptions(colours()));
  return h(".wave", {}, h("span"), container, lanes);
}

function lanesOf({ scores, layers, duration_s }) {
  const share = (seconds) => `${(100 * seconds) / duration_s}%`;
  const lane = (name, stretches) => [
    h("span.lane-name", {}, sentence(name)),
    h(`.lane.${name}`, {}, stretches.map(([start, end, background = ""]) =>
      h("i", { style: { left: share(start), width: share(end - start), background } }))),
  ];
  const typical = { speech: mean(scores.filter((s) => s > 0)), garbage: mean(scores.filter((s) => s < 0)) };
  return [
    lane("score", scores.map((score, i) => [i * CHUNK_S, duration_s, scoreColour(score, typical)])),
    LAYERS.filter((name) => layers?.[name]?.length).map((name) => lane(name, layers[name])),
  ];
}
