// Keyboard control, and the list that explains it.
import { ask, h } from "./dom.js";

const HELP = [
  [["Space"], "Play or pause"],
  [["←", "→"], "Back or forward 5 s; with Shift, 30 s"],
  [["P", "N"], "Previous or next recording"],
  [["[", "]"], "Slower or faster"],
  [["F"], "Star the recording"],
  [["C"], "Copy a link to this moment"],
  [["+", "−"], "Zoom in or out"],
  [["A", "D"], "Move the timeline earlier or later"],
  [["↑", "↓"], "Play the station above or below"],
  [["L"], "Follow live"],
  [["I", "O"], "Start or end the range at the playhead"],
  [["S", "G"], "Label the range as speech or garbage"],
  [["E"], "Download the range"],
  [["Esc"], "Clear the range"],
];

/** `actions` maps a key's name, in lower case, to what it does. */
export function bindKeys(actions, signal) {
  const listener = (event) => {
    const action = actions[event.key.toLowerCase()];
    const typing = event.target.closest("input, select, textarea, dialog");
    // A button that was reached with Tab keeps its Space; one that was clicked does not.
    const pressing = event.key === " " && tabbed && event.target.closest("button");
    const shortcut = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr
    if (!action || typing || pressing || shortcut) return;
    event.preventDefault();
    action(event);
  };
  addEventListener("keydown", listener, { signal });
}

let tabbed = false;
addEventListener("keydown", (event) => (tabbed ||= event.key === "Tab"));
addEventListener("pointerdown", () => (tabbed = false));

export function showHelp() {
  const rows = HELP.map(([keys, text]) => [h("dt", {}, keys.map((key) => h("kbd", {}, key))), h("dd", {}, text)]);
  const licence = h("a", { href: "static/vendor/wavesurfer.js-8.1.2/LICENSE.txt", target: "_blank" }, "licence");
  const credit = h("p.small.muted", {}, "Waveforms are drawn by wavesurfer.js (", licence, ").");
  ask("Keys", [h("dl.keys", {}, rows), credit], "Close");
}
