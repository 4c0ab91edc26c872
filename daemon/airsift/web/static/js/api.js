// Calls to the JSON API. One that needs the password waits for it, and then goes through.
import { ask, field, h } from "./dom.js";

export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((v) => [name, v]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
}

export const url = (path, parameters = {}) => `api/${path}?${query(parameters)}`;
export const get = (path, parameters) => call(url(path, parameters));
export const remove = (path, parameters) => call(url(path, parameters), { method: "DELETE" });

export function send(path, body, method = "POST") {
  const headers = { "Content-Type": "application/json" };
  return call(`api/${path}`, { method, headers, body: JSON.stringify(body) });
}

export const download = (path, parameters) => h("a", { href: url(path, parameters), download: "" }).click();

async function call(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("the console cannot be reached");
  });
  if (response.status === 401 && address !== "api/session") {
    await logIn();
    return call(address, options);
  }
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(refusal.error);
}

let loggingIn = null;

function logIn() {
  if (!loggingIn) {
    const input = h("input", { type: "password", autocomplete: "current-password", required: true });
    const submit = () => send("session", { password: input.value });
    loggingIn = ask("Log in to airsift", field("Password", input), "Log in", submit, { compulsory: true });
    loggingIn.then(() => (loggingIn = null));
  }
  return loggingIn;
}
