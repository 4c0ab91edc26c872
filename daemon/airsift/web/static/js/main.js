// Starts the console, and shows the page that the address names.
import { get } from "./api.js";
import { fill, h, sentence, toast } from "./dom.js";
import { followTheme, header } from "./header.js";
import { bindKeys, showHelp } from "./keys.js";
import { healthPage } from "./pages/health.js";
import { recordingsPage } from "./pages/recordings.js";
import { soundsPage } from "./pages/sounds.js";
import { teachPage } from "./pages/teach.js";
import { dock } from "./player/dock.js";
import { liveBanner } from "./player/live.js";
import { currentRoute } from "./route.js";
import { emit, every, on, refreshStations, refreshStatus, store } from "./store.js";
import { timelinePage } from "./timeline/page.js";

const PAGES = new Map([
  ["timeline", timelinePage],
  ["recordings", recordingsPage],
  ["teach", teachPage],
  ["sounds", soundsPage],
  ["health", healthPage],
]);

const main = h("main");
let leaving = new AbortController();

const isNew = ({ name }) => !store.stations.some((station) => station.name === name);

function show() {
  const { page, parameters } = currentRoute();
  leaving.abort();
  leaving = new AbortController();
  fill(main, (PAGES.get(page) ?? timelinePage)(parameters, leaving.signal));
  document.title = PAGES.has(page) ? `${sentence(page)} · airsift` : "airsift";
  emit("page");
}

// Any action that the API refuses ends here, so none of them needs a handler of its own.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "AbortError") toast(sentence(event.reason.message), "failure");
  event.preventDefault();
});

followTheme();
const [session] = await Promise.all([get("session"), refreshStatus(), refreshStations()]);
document.body.append(header([...PAGES.keys()], session.has_password), main, liveBanner(), dock());
addEventListener("hashchange", show);
on("stations utc", show);
bindKeys({ "?": showHelp });
every(2, refreshStatus);
every(60, refreshStations);
on("status", () => store.status.daemon?.stations.some(isNew) && refreshStations());
show();
