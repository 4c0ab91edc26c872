// Above the bars, the controls that move the view; beneath them, the legend.
import { button, h, iconButton, swatch } from "../dom.js";
import { DAY, STATES, fromInput, toInput } from "../format.js";
import { on } from "../store.js";
import { follow, pan, show, view } from "./view.js";

const SPANS = [[60, "1 min"], [600, "10 min"], [3600, "1 h"], [21600, "6 h"], [DAY, "Day"], [7 * DAY, "Week"], [31 * DAY, "Month"]];

export function toolbar(zoomTo, selectButton, signal) {
  const start = h("input", { type: "datetime-local", ariaLabel: "Start of the view" });
  start.onchange = () => fromInput(start.value) > 0 && show(fromInput(start.value));
  const spans = SPANS.map(([span, text]) => button(text, () => zoomTo(span)));
  const live = button([h("i.dot"), "Live"], () => (view.live ? pan(0) : follow()));
  const update = () => {
    if (document.activeElement !== start) start.value = toInput(view.start);
    spans.forEach((element, i) => (element.ariaPressed = Math.abs(Math.log(view.span / SPANS[i][0])) < 0.1));
    live.ariaPressed = view.live;
  };
  on("view", update, signal);
  return h(
    ".toolbar.row.wrap",
    {},
    iconButton("left", "Earlier", () => pan(-0.5), "wide-only"),
    start,
    iconButton("right", "Later", () => pan(0.5), "wide-only"),
    h(".grow.wide-only"),
    h(".segments", { role: "group", ariaLabel: "Zoom" }, spans),
    selectButton,
    live,
  );
}

export function legend() {
  return h(
    ".legend.row.wrap",
    {},
    h(".row", {}, "Garbage", h("i.scale"), "Speech"),
    ["dead_air", "no_signal", "not_listening"].map((state) => h(".row", {}, swatch(state), STATES[state])),
    h(".row", {}, h("i.swatch.kept"), "Kept"),
    h(".row", {}, h("i.swatch.labelled"), "Labelled"),
    h(".row", {}, h("i.swatch.sound"), "Known sound"),
    h(".grow"),
    h("span.mouse-only", {}, "Click to play · drag to select · scroll to zoom · drag the axis to move"),
    h("span.touch-only", {}, "Tap to play · drag to move · pinch to zoom"),
  );
}
