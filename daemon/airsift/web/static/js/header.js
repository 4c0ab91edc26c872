// The top of every page: where to go, whether all is well, and the zone and theme.
import { remove } from "./api.js";
import { button, fill, h, iconButton, sentence } from "./dom.js";
import { count } from "./format.js";
import { showHelp } from "./keys.js";
import { currentRoute } from "./route.js";
import { emit, on, prefer, preferences, store } from "./store.js";
import { troubles } from "./troubles.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => preferences.theme ?? (systemIsDark.matches ? "dark" : "light");

export function followTheme() {
  const apply = () => (document.documentElement.dataset.theme = theme());
  on("theme", apply);
  systemIsDark.onchange = () => emit("theme");
  apply();
}

function verdict() {
  const { daemon, boxes } = store.status;
  if (!store.reachable) return ["bad", "Out of reach"];
  if (troubles().length) return ["bad", count(troubles().length, "problem")];
  if (daemon) return ["good", "Recording"];
  return boxes.length ? ["good", `${count(boxes.length, "box")} reporting`] : ["muted", "Not recording"];
}

export function header(pages, hasPassword) {
  const links = pages.map((page) => h("a", { href: `#/${page}` }, sentence(page)));
  const state = h("a", { href: "#/health" });
  const zone = button("", () => prefer({ utc: !preferences.utc }), "quiet");
  zone.title = "Switch between local time and UTC";
  const update = () => {
    const [tone, text] = verdict();
    state.className = `verdict ${tone}`;
    if (state.textContent !== text) fill(state, h("i.dot"), text);
    zone.textContent = preferences.utc ? "UTC" : "Local";
    const shown = Math.max(0, pages.indexOf(currentRoute().page));
    links.forEach((link, i) => (link.ariaCurrent = i === shown ? "page" : null));
  };
  on("status utc page", update);
  return h(
    "header.top",
    {},
    h("h1.brand", {}, h("img", { src: "static/icon.svg", alt: "" }), "airsift"),
    h("nav", {}, links),
    state,
    zone,
    iconButton("theme", "Dark or light", () => prefer({ theme: theme() === "dark" ? "light" : "dark" })),
    iconButton("help", "Keys", showHelp, "quiet.mouse-only"),
    hasPassword && iconButton("leave", "Log out", () => remove("session").then(() => location.reload())),
  );
}
