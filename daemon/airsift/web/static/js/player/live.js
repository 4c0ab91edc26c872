// Live listening. An <audio> element would buffer for seconds, which is no use to aim an antenna.
import { url } from "../api.js";
import { button, fill, h, icon, toast } from "../dom.js";
import { STATES } from "../format.js";
import { emit, on, receivedHere, store } from "../store.js";
import { audio } from "./player.js";

const RATE_HZ = 22050;
const HEADER_BYTES = 44;
const CUSHION_S = 0.5; // blocks come every 0.2 s, or every 0.5 s from a slow dongle
const MAX_DELAY_S = 2;

let current = null;

function stop() {
  current?.stopping.abort();
  current = null;
  emit("live");
}

async function listen(station) {
  stop();
  audio.pause();
  const mine = (current = { station, stopping: new AbortController() });
  const context = new AudioContext({ sampleRate: RATE_HZ });
  emit("live");
  try {
    const response = await fetch(url("live", { station }), { signal: mine.stopping.signal });
    if (!response.ok) throw new Error((await response.json()).error);
    await playStream(response.body.getReader(), context);
    toast(`No more audio is coming from ${station}.`);
  } finally {
    context.close();
    if (current === mine) stop();
  }
}

async function playStream(reader, context) {
  let [rest, skip, due] = [[], HEADER_BYTES, 0];
  for (let piece; (piece = (await reader.read()).value); ) {
    const bytes = new Uint8Array([...rest, ...piece.subarray(skip)]);
    const samples = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
    [rest, skip] = [bytes.subarray(samples.byteLength), Math.max(0, skip - piece.length)];
    if (!samples.length || due > context.currentTime + MAX_DELAY_S) continue;
    const buffer = context.createBuffer(1, samples.length, RATE_HZ);
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    if (due <= context.currentTime) due = context.currentTime + CUSHION_S;
    source.start(due);
    due += buffer.duration;
  }
}

/** Nothing, for a station that this console's daemon does not receive. */
export function listenButton(station, signal) {
  if (!store.status.live_audio || !receivedHere(station)) return null;
  const onclick = () => (current?.station === station ? stop() : listen(station));
  const element = h("button.quiet.small", { onclick, ariaLabel: `Listen live to ${station}` }, icon("listen"), h("span.wide-only", {}, "Listen"));
  const update = () => (element.ariaPressed = current?.station === station);
  on("live", update, signal);
  update();
  return element;
}

export function liveBanner() {
  const [name, figures] = [h("h3.clip"), h("span.grow.muted.figures.clip")];
  const element = h(".on-air.row", { hidden: true }, h("i.dot.bad"), "Live", name, figures, button("Stop", stop));
  on("live status", () => {
    element.hidden = !current;
    const { signal, state } = (current && receivedHere(current.station)) || {};
    fill(name, current?.station);
    fill(figures, signal ? `SNR ${signal[1].toFixed(1)} dB, level ${signal[0].toFixed(1)} dBFS` : STATES[state]);
  });
  audio.addEventListener("play", stop);
  return element;
}
