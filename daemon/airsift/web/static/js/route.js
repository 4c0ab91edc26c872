// The address: #/page?parameters. Whatever is on screen can be bookmarked or sent.
import { query } from "./api.js";
import { iso } from "./format.js";

export function currentRoute() {
  const [page, search] = location.hash.slice(2).split("?");
  return { page, parameters: new URLSearchParams(search) };
}

export const hashOf = (page, parameters) => `#/${page}?${query(parameters)}`.replaceAll("%3A", ":").replace(/\?$/, "");
export const linkTo = (station, t) => hashOf("timeline", { station, t: iso(t) });

/** Changes the address without reloading the page. */
export const remember = (page, parameters) => history.replaceState(null, "", hashOf(page, parameters));
