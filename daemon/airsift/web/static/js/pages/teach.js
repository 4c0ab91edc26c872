// The Teach page: label what the detector is least sure of, retrain, compare, apply and undo.
import { get, send } from "../api.js";
import { button, empty, field, fill, h, iconButton, select, sentence, swatch, toast } from "../dom.js";
import { DAY, STATES, length, moment, percent, roughly, signed } from "../format.js";
import { playAt } from "../player/player.js";
import { hashOf, linkTo } from "../route.js";
import { receivedHere, stationChoices, store } from "../store.js";

const CLASSES = ["speech", "garbage"];
const LABELS_SHOWN = 8;
const panel = (title, ...content) => h("section.panel.stack", {}, h("h2", {}, title), content);
const hint = (text) => h("p.small.muted", {}, text);

export function teachPage(parameters) {
  if (!store.stations.length) return h(".page", {}, empty("This archive holds no station yet."));
  const station = (store.stations.find((s) => s.name === parameters.get("station")) ?? store.stations[0]).name;
  const chooser = select(stationChoices(), { value: station });
  chooser.onchange = () => (location.hash = hashOf("teach", { station: chooser.value }));
  const labels = labelsPanel(station);
  const [model, keeping] = [h(".stack"), h(".stack")];
  const showState = (state) => {
    fill(model, modelControls(station, state, showState));
    fill(keeping, keepControls(station, state, showState));
  };
  get("model", { station }).then(showState);
  return h(
    ".page.narrow.stack",
    {},
    h(".filters.row", {}, field("Station", chooser)),
    h(
      ".columns",
      {},
      unsurePanel(station, labels.refresh),
      h(".stack", {}, panel("Model", model), labels.element, panel("Keep everything", keeping)),
    ),
  );
}

function excerpt(station, { start, duration_s }, ...rest) {
  return h(
    "li",
    {},
    iconButton("play", "Play", () => playAt(station, start, { until: start + duration_s })),
    h("a.grow.clip.figures", { href: linkTo(station, start), title: "Show on the timeline", style: { minWidth: "150px", color: "inherit" } }, moment(start)),
    rest,
  );
}

const label = (station, { start, duration_s }, label) => send("labels", { station, start, end: start + duration_s, label });

function unsurePanel(station, labelled) {
  const list = h("ul.list", {}, empty("Searching"));
  const item = (chunk) => {
    const choose = async (chosen) => {
      const withdrawn = buttons[chosen].ariaPressed === "true";
      await label(station, chunk, withdrawn ? null : CLASSES[chosen]);
      buttons.forEach((element, i) => (element.ariaPressed = i === chosen && !withdrawn));
      labelled();
    };
    const buttons = CLASSES.map((name, i) => button([swatch(name), STATES[name]], () => choose(i)));
    const score = h("span.muted.figures", {}, `score ${signed(chunk.score)}`);
    return excerpt(station, chunk, score, h(".segments", {}, buttons));
  };
  const load = async () => {
    const { chunks } = await get("unsure", { station, limit: 15 });
    fill(list, chunks.length ? chunks.map(item) : empty("No recorded chunk is left to label."));
  };
  load();
  return panel(
    "Least sure",
    hint("Recorded chunks of the last two days that scored closest to the threshold. Listen, and say which each is."),
    list,
    h(".row", {}, button("Show the next ones", load)),
  );
}

function labelsPanel(station) {
  const [totals, list] = [h(".row.wrap"), h("ul.list")];
  async function refresh() {
    const { labels } = await get("labels", { station });
    const total = (name) => labels.reduce((sum, each) => sum + (each.label === name) * each.duration_s, 0);
    fill(totals, CLASSES.map((name) => h(".row.grow", {}, swatch(name), `${roughly(total(name))} of ${name}`)));
    const item = (each) =>
      excerpt(
        station,
        each,
        h("span.row.muted.figures", { title: STATES[each.label] }, swatch(each.label), length(each.duration_s)),
        iconButton("close", "Remove this label", () => label(station, each, null).then(refresh)),
      );
    fill(list, labels.slice(-LABELS_SHOWN).reverse().map(item));
  }
  refresh();
  const advice = hint("Drag over the timeline to label longer stretches. Label ordinary talk and music too: mistakes alone teach badly.");
  return { element: panel("Labels", totals, advice, list), refresh };
}

function modelControls(station, state, showState) {
  const result = h(".stack");
  const change = async (path, body, done) => {
    showState(await send(path, { station, ...body }));
    toast(`${done}${receivedHere(station) ? "" : " It takes effect when a daemon records this station here."}`);
  };
  const train = async () => {
    fill(result, hint("Training"));
    try {
      const trained = await send("model/train", { station });
      const apply = () => change("model/apply", { model: trained.model }, "Applied the new model.");
      fill(result, comparison(trained), h(".row", {}, button(trained.better ? "Apply" : "Apply anyway", apply, trained.better ? "primary" : "")));
    } catch (error) {
      fill(result, h("p.warn", { role: "alert" }, sentence(error.message)));
    }
  };
  return [
    state.model ? h("p", {}, "In use: ", h("span.tag", {}, state.model)) : h("p.bad", {}, sentence(state.problem)),
    h(".row", {}, button("Retrain from the labels", train, "primary"), state.can_undo && button("Undo", () => change("model/undo", {}, "Went back to the model before."))),
    result,
  ];
}

function comparison(trained) {
  const row = (name, old, fresh) => h("tr", {}, h("th", {}, name), [old, fresh].map((share) => h("td", {}, percent(share, 1))));
  return [
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, ["", "In use", "Retrained"].map((text) => h("th", {}, text)))),
      row("Speech missed", trained.old.false_rejection, trained.new.false_rejection),
      row("Garbage kept", trained.old.false_acceptance, trained.new.false_acceptance),
      row("Error", trained.old_error, trained.new_error),
    ),
    hint(`On ${trained.speech_chunks} chunks of speech and ${trained.garbage_chunks} of garbage, cross-validated. In the error, missed speech counts ${trained.miss_cost} times.`),
    trained.objection && h("p.warn", {}, sentence(trained.objection)),
    !trained.better && !trained.objection && h("p.warn", {}, "It does no better on these labels. Label what the model in use gets wrong."),
  ];
}

function keepControls(station, state, showState) {
  if (state.always_keeps_all) return hint("The config makes this station keep everything, always.");
  const keep = async (duration_s) => showState(await send("keep-all", { station, duration_s }));
  if (state.keep_all_until) {
    return h(".row", {}, h("p.grow", {}, `Keeping everything until ${moment(state.keep_all_until)}.`), button("Stop", () => keep(0)));
  }
  const duration = select([[900, "15 minutes"], [3600, "1 hour"], [21600, "6 hours"], [DAY, "1 day"]], { value: 3600, ariaLabel: "For how long" });
  return [
    hint("Garbage never reaches the disk. Keep it for a while, so that there is some to hear and label."),
    h(".row", {}, duration, button("Keep everything", () => keep(Number(duration.value)))),
  ];
}
