// What the views share: the URL, which holds the reader's choices, and ways to update the page.

import { queryOf } from "./api.js";

/**
 * @import {Parameters, Totals} from "./api.js"
 * @import {Child} from "./dom.js"
 * @typedef {{segments: string[], parameters: Record<string, string>}} Route
 * @typedef {(route: Route, totals: Totals) => Promise<() => Child[]>} View
 *   Loads what it shows, and returns the function that describes it.
 */

/** @returns {Route} */
export function currentRoute() {
  const url = new URL(location.hash.slice(1), location.origin);
  return {
    segments: url.pathname.split("/").filter(Boolean).map(decodeURIComponent),
    parameters: Object.fromEntries(url.searchParams),
  };
}

/** The address of this view with some parameters changed. @param {Parameters} changes */
export function hrefWith(changes) {
  return (
    (location.hash.split("?")[0] || "#/") + queryOf({ ...currentRoute().parameters, ...changes })
  );
}

/** Changes parameters without a step in the browser's history. @param {Parameters} changes */
export function choose(changes) {
  history.replaceState(null, "", hrefWith(changes));
  reload();
}

export function reload() {
  dispatchEvent(new Event("reload"));
}

/** Describes the page again from what is already loaded. */
export function redraw() {
  dispatchEvent(new Event("redraw"));
}

/** Shows a message for a few seconds. @param {string} detail */
export function announce(detail) {
  dispatchEvent(new CustomEvent("notice", { detail }));
}

/** Carries out a control's action, and announces how it went.
 * @param {() => Promise<string>} action */
export async function act(action) {
  announce(await action().catch((/** @type {Error} */ error) => error.message));
  reload();
}
