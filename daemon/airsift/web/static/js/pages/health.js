// The Health page: what is wrong, the disk, receivers, reception, other boxes, and coverage.
import { get } from "../api.js";
import { button, fill, h, sentence, swatch } from "../dom.js";
import { DAY, STATES, bytes, count, megahertz, moment, percent, roughly, signed } from "../format.js";
import { listenButton } from "../player/live.js";
import { every, knownUntil, now, on, receivedHere, store } from "../store.js";
import { troubles, troublesOf } from "../troubles.js";

const FULL_SNR_DB = 50;

const facts = (pairs) => h("dl.facts", {}, Object.entries(pairs).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));
const card = (title, aside, ...content) => h("section.panel.stack", {}, h(".row", {}, h("h2.grow.clip", {}, title), aside), content);
const badge = (tone, text) => h(`span.verdict.${tone}`, { style: { margin: 0 } }, h("i.dot"), text);

export function healthPage(_, signal) {
  const [alarms, system, boxes] = [h(".panel.stack"), h("", { style: { display: "contents" } }), h(".cards")];
  const stations = store.stations.filter(({ name }) => receivedHere(name)).map(({ name }) => stationCard(name, signal));
  const update = () => {
    const { daemon } = store.status;
    const found = troubles();
    alarms.classList.toggle("alarming", found.length > 0);
    const unsynchronised = daemon && !daemon.clock_synchronised && h("p.warn", {}, "The clock is not synchronised, so times may be off.");
    fill(alarms, found.length ? h("ul.list", {}, found.map(alarm)) : allClear(), unsynchronised);
    fill(system, diskCard(), daemon?.receivers.map(receiverCard));
    fill(boxes, store.status.boxes.toSorted((a, b) => b.quiet - a.quiet).map(boxCard));
    boxes.hidden = !boxes.children.length;
  };
  on("status", update, signal);
  update();
  return h(".page.narrow.stack", {}, alarms, boxes, h(".cards", {}, system, stations), coveragePanel(signal));
}

function alarm({ subject, message, since }) {
  const age = since && h("span.small.muted", { title: moment(since) }, `for ${roughly(now() - since)}`);
  return h("li", {}, h("i.dot.bad"), h("b", {}, subject), h("span.grow", { style: { minWidth: "50%" } }, sentence(message)), age);
}

function allClear() {
  const { daemon, boxes } = store.status;
  if (!daemon && !boxes.length) return h("p.muted", {}, "No daemon is recording into this archive.");
  return h(
    ".row.wrap",
    {},
    badge("good", "No alarms"),
    daemon && h("span.muted", {}, `Running for ${roughly(now() - daemon.started)}.`),
  );
}

function diskCard() {
  const { daemon, room_bytes } = store.status;
  const days = daemon?.disk.days_left;
  const forecast = days == null ? "It will not fill at this rate, or it is too early to say." : `${bytes(room_bytes)} free`;
  return card(
    "Disk",
    daemon?.disk.problem && badge("bad", "Not writing"),
    h("p.figure", {}, days == null ? `${bytes(room_bytes)} free` : `${roughly(days * DAY)} left`),
    daemon && h("p.small.muted", {}, forecast),
  );
}

function receiverCard(receiver) {
  return card(
    `Receiver ${receiver.name}`,
    badge({ listening: "good", down: "bad" }[receiver.state] ?? "muted", sentence(receiver.state)),
    facts({
      Source: receiver.source,
      Tuning: receiver.center_hz && `${megahertz(receiver.center_hz)}, ${receiver.sample_rate_hz / 1e6} MS/s`,
      Gain: receiver.gain_db != null && `${receiver.gain_db.toFixed(1)} dB`,
      Lag: `${receiver.lag_s.toFixed(2)} s`,
      Dropped: `${receiver.dropped_s.toFixed(1)} s`,
      Restarts: String(receiver.restarts),
    }),
  );
}

function stationCard(name, signal) {
  const body = h(".stack", { style: { gap: "inherit" } });
  const update = () => {
    const { state, signal, rds, frequency_hz } = receivedHere(name) ?? {};
    const [level, snr, offset, pilot] = signal ?? [];
    const tone = snr >= 25 ? "good" : snr >= 12 ? "warn" : "bad";
    fill(
      body,
      h(".row", {}, h("p.figure.grow.figures", {}, signal && [`${snr.toFixed(1)} dB `, h("span.small.muted", {}, "SNR")]), state && [swatch(state), STATES[state]]),
      signal && h(`.meter.${tone}`, {}, h("i", { style: { width: `${Math.max(0, (100 * snr) / FULL_SNR_DB)}%` } })),
      facts({
        Frequency: frequency_hz && `${megahertz(frequency_hz)}${signal ? `, ${pilot ? "stereo" : "mono"}` : ""}`,
        Level: signal && `${signed(level)} dBFS`,
        Offset: signal && `${signed(offset / 1000)} kHz`,
        RDS: rds && [rds.name, `PI ${rds.pi}`, rds.programme_type && `PTY ${rds.programme_type}`].filter(Boolean).join(" · "),
        Radiotext: rds?.radiotext,
      }),
    );
  };
  on("status", update, signal);
  update();
  return card(name, listenButton(name, signal), body);
}

function boxCard({ name, quiet, stopped, reported, checked, waiting, status }) {
  const problems = troublesOf(status).length;
  const silence = stopped ? "Shut down" : quiet && "Gone quiet";
  const element = card(
    name,
    silence || problems ? badge("bad", silence || count(problems, "problem")) : badge("good", "Reporting"),
    facts({
      "Last report": `${roughly(now() - reported)} ago`,
      "Last checked": `${roughly(now() - checked)} ago`,
      "To upload": count(waiting, "recording"),
      Disk: status?.disk.days_left != null && `${roughly(status.disk.days_left * DAY)} left`,
      Stations: status?.stations.map((s) => `${s.name}${s.signal ? ` ${s.signal[1].toFixed(0)} dB` : ""}`).join(", "),
    }),
  );
  element.classList.toggle("alarming", Boolean(silence));
  return element;
}

function coveragePanel(signal) {
  const list = h("ul.list.coverage");
  const periods = [[DAY, "Day"], [7 * DAY, "Week"], [30 * DAY, "Month"]];
  const buttons = periods.map(([span, text]) => button(text, () => load(span)));
  let chosen = DAY;

  async function load(span) {
    chosen = span;
    buttons.forEach((element, i) => (element.ariaPressed = periods[i][0] === span));
    const rows = [];
    for (const station of store.stations.filter((each) => each.end)) {
      const watched = store.status.daemon || store.status.boxes.length;
      const end = 60 * Math.floor((watched ? knownUntil(station.name) : station.end) / 60);
      const start = Math.max(end - span, 60 * Math.ceil(station.start / 60));
      if (start >= end) rows.push(h("li", {}, h("b.clip", {}, station.name), h("span.small.muted", {}, "Too little to say.")));
      for (let done = start >= end; !done; ) {
        const [covered] = (await get("coverage", { station: station.name, start, end })).stations;
        if (signal.aborted || chosen !== span) return;
        if ((done = !covered.pending_days.length)) rows.push(coverageRow(covered));
      }
    }
    fill(list, rows.length ? rows : h("li.muted", {}, "Too early to say."));
  }

  load(chosen);
  every(30, () => load(chosen), signal);
  const legend = h(".legend.row.wrap", { style: { padding: 0 } }, Object.entries(STATES).map(([state, text]) => h(".row", {}, swatch(state), text)));
  return card("Coverage", h(".segments", {}, buttons), list, legend, h("p.small.muted", {}, "In whole minutes, from when each station was first heard."));
}

function coverageRow({ name, seconds, kept_s, not_listening }) {
  const total = Object.values(seconds).reduce((a, b) => a + b);
  const part = ([state, s]) => h(`i.fill-${state}`, { title: `${STATES[state]}: ${roughly(s)}`, style: { width: `${(100 * s) / total}%` } });
  const reasons = Object.entries(not_listening).map(([why, s]) => `${roughly(s)}: ${why}`);
  return h(
    "li",
    {},
    h("b.clip", {}, name),
    h(".shares", {}, Object.entries(seconds).map(part)),
    h("span.small.muted.figures", {}, `${percent(1 - (seconds.not_listening + seconds.no_signal) / total, 1)} of ${roughly(total)} heard, ${roughly(kept_s)} kept`),
    reasons.length > 0 && h("p.reasons.small.muted", {}, reasons.join(" · ")),
  );
}
