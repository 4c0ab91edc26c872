// Building pages. Strings only ever become text nodes, so no name or note can become markup.

/** h("a.small.muted", { href, onclick }, "text", child, ...). Empty children are left out. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  fill(element, children);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

const ICONS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 5.5h2.5v13H7.5zM14 5.5h2.5v13H14z",
  previous: "M6 6v12M18 6v12l-9-6z",
  next: "M18 6v12M6 6v12l9-6z",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  star: "M12 3.8l2.5 5.3 5.8.8-4.2 4 1 5.8-5.1-2.8-5.1 2.8 1-5.8-4.2-4 5.8-.8z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  link: "M10 14l4-4M11 7l1.5-1.5a4.2 4.2 0 016 6L17 13M13 17l-1.5 1.5a4.2 4.2 0 01-6-6L7 11",
  listen: "M4.5 19v-7a7.5 7.5 0 0115 0v7h-3.5v-5.5h3.5M4.5 19H8v-5.5H4.5",
  zoom: "M10.5 4.5a6 6 0 100 12 6 6 0 000-12M15 15l5 5M8 10.5h5M10.5 8v5",
  select: "M8 5H5v14h3M16 5h3v14h-3M9 12h6",
  theme: "M19.5 14A8 8 0 0110 4.5a8 8 0 109.5 9.5",
  help: "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17M9.7 9.7a2.3 2.3 0 113.4 2c-.8.5-1.1.9-1.1 1.6M12 16.5v.1",
  leave: "M10 5H5v14h5M15 8l4 4-4 4M19 12H10",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", ["play", "pause"].includes(name) ? "icon solid" : "icon");
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, title, onclick, classes = "quiet") {
  return h(`button.square.${classes}`, { type: "button", title, ariaLabel: title, onclick }, icon(name));
}

/** A button that stays off until its action is done. */
export function button(content, action, classes = "") {
  const element = h(`button.${classes}`, { type: "button" }, content);
  element.onclick = async () => {
    element.disabled = true;
    try {
      await action();
    } finally {
      element.disabled = false;
    }
  };
  return element;
}

/** `choices` are pairs of value and text. */
export function select(choices, properties = {}) {
  return h("select", properties, choices.map(([value, text]) => h("option", { value }, text)));
}

export const field = (name, control) => h("label.field", {}, h("span", {}, name), control);
export const swatch = (state) => h(`i.swatch.fill-${state}`);
export const empty = (text) => h("p.empty", {}, text);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function toast(message, classes = "") {
  const element = h(`p.${classes}`, {}, message);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), 2500 + 40 * message.length);
}

/** A modal form. It stays open, with the reason, while `submit` fails. Resolves when it closes. */
export function ask(title, content, verb, submit, { compulsory = false } = {}) {
  const problem = h("p.bad", { role: "alert" });
  const confirm = h("button.primary", {}, verb);
  const cancel = !compulsory && submit && button("Cancel", () => dialog.close());
  const buttons = h(".row", {}, h(".grow"), cancel, confirm);
  const form = h("form.stack", {}, h("h2", {}, title), content, problem, buttons);
  const dialog = h("dialog", { ariaLabel: title }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit?.();
      dialog.close("done");
    } catch (error) {
      problem.textContent = sentence(error.message);
    }
    confirm.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
  if (!compulsory) addEventListener("hashchange", () => dialog.close(), { once: true });
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (compulsory && !dialog.returnValue) return dialog.showModal();
      dialog.remove();
      resolve(Boolean(dialog.returnValue));
    };
  });
}
