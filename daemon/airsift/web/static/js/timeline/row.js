// One station: its heading and its bar.
import { fill, h, swatch } from "../dom.js";
import { STATES, megahertz } from "../format.js";
import { listenButton } from "../player/live.js";
import { playAt, player, position } from "../player/player.js";
import { boxOf, statusOf } from "../store.js";
import { attachGestures } from "./gestures.js";
import { paint } from "./paint.js";
import { range, setRange } from "./range.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { shareOf, view } from "./view.js";

const GRIP_PX = 8;

export class Row {
  data = null;
  #station;
  #canvas = h("canvas");
  #playhead = h(".playhead");
  #range = h(".range");
  #rds = h(".row.grow.small.muted", { style: { overflow: "hidden" } });
  #state = h(".row.small.muted.figures");

  constructor(station, selects, signal) {
    this.#station = station;
    this.name = station.name;
    const bar = h(".bar", { role: "img", ariaLabel: `Timeline of ${this.name}` }, this.#canvas, this.#range, this.#playhead);
    const frequency = h("span.small.muted.figures", {}, megahertz(station.frequency_hz));
    const heading = [h("h2.clip", {}, this.name), frequency, this.#rds, this.#state, listenButton(this.name, signal)];
    this.element = h("section.station", {}, h(".heading.row", {}, heading), bar);

    const pixel_s = () => view.span / bar.clientWidth;
    let [held, anchor] = [null, null];
    attachGestures(bar, {
      selects,
      tap: (t) => playAt(this.name, t),
      hover: (event, t) => showTooltip(event, this.data, t, pixel_s()),
      leave: hideTooltip,
      select: (from, to) => {
        if (from !== held) {
          // A drag that starts on an edge of the range moves that edge.
          const grips = (edge) => range?.station === this.name && Math.abs(range[edge] - from) < GRIP_PX * pixel_s();
          [held, anchor] = [from, grips("start") ? range.end : grips("end") ? range.start : from];
        }
        if (anchor !== to) setRange(this.name, anchor, to);
      },
    });
  }

  draw() {
    paint(this.#canvas, this.data);
    this.drawMarks();
  }

  drawMarks() {
    const at = (t) => 100 * Math.min(Math.max(shareOf(t), -0.1), 1.1);
    this.#playhead.hidden = player.recording?.station !== this.name;
    if (!this.#playhead.hidden) this.#playhead.style.left = `${at(position())}%`;
    this.#range.hidden = range?.station !== this.name;
    if (range) Object.assign(this.#range.style, { left: `${at(range.start)}%`, right: `${100 - at(range.end)}%` });
  }

  drawStatus() {
    const [status, box] = [statusOf(this.name), boxOf(this.name)];
    const rds = status ? status.rds : this.#station.rds;
    fill(
      this.#rds,
      rds?.name && h("span.tag", { title: `RDS, PI ${rds.pi}` }, rds.name),
      status && rds?.radiotext && h("bdi.clip.wide-only", {}, rds.radiotext),
    );
    fill(
      this.#state,
      (box?.quiet || box?.stopped) && h("span.bad", {}, box.stopped ? "Box is shut down" : "Box has gone quiet"),
      status?.state && [swatch(status.state), h("span.wide-only", {}, STATES[status.state])],
      status?.signal && h("span", { title: "Signal-to-noise ratio" }, `${status.signal[1].toFixed(0)} dB`),
    );
  }
}
