// What surrounds each view: the links to the views, the clock, the controls and the banner.

import { post } from "./api.js";
import { act } from "./app.js";
import { h } from "./dom.js";
import { day, timeOfDay } from "./format.js";
import { icon } from "./widgets.js";

/**
 * @import {Totals} from "./api.js"
 * @import {Icon} from "./widgets.js"
 * @typedef {{name: string, title: string, shape: Icon}} Section
 * @typedef {{totals?: Totals, unanswered: boolean, paused: boolean}} Connection
 */

const steps = [
  ["PT1M", "1 min"],
  ["PT5M", "5 min"],
  ["PT1H", "1 h"],
];
const themeKey = "batchite-theme";

export function restoreTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(themeKey) ?? "";
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  localStorage.setItem(themeKey, style.colorScheme);
}

/** @param {Section[]} sections @param {Section} current */
export function sidebar(sections, current) {
  return h(
    "header.sidebar",
    {},
    h(
      "a.brand",
      { href: "#/" },
      h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }),
      "batchite",
    ),
    h(
      "nav",
      { "aria-label": "Views" },
      sections.map((section) =>
        h(
          "a",
          { href: `#/${section.name}`, "aria-current": section === current && "page" },
          icon(section.shape),
          section.title,
        ),
      ),
    ),
    h("p.host.quiet", {}, location.host),
  );
}

export function resetDialog() {
  const close = () => document.querySelector("dialog")?.close();
  const reset = () => {
    close();
    act(() => post("reset").then(() => "The emulator is back at its start."));
  };
  return h(
    "dialog",
    { "aria-labelledby": "reset-title" },
    h("h2", { id: "reset-title" }, "Reset the emulator?"),
    h(
      "p.quiet",
      {},
      "This kills all tasks, and goes back to the pools, jobs and time that it started with.",
    ),
    h(
      "div.row",
      {},
      h("button", { onclick: close }, "Cancel"),
      h("button.danger", { onclick: reset }, "Reset everything"),
    ),
  );
}

/** @param {Connection} connection */
function liveness({ unanswered, paused }) {
  if (paused) return [icon("pause"), "Paused"];
  return unanswered ? [icon("alert"), "No answer"] : [h("span.pulse"), "Live"];
}

/** @param {Connection} connection @param {() => void} togglePause */
export function toolbar(connection, togglePause) {
  if (!connection.totals) return undefined;
  const { now } = connection.totals;
  return h(
    "section.toolbar",
    { "aria-label": "Clock and controls" },
    h(
      "time.clock",
      { datetime: now },
      h("strong", {}, timeOfDay(now)),
      h("span.quiet", {}, `${day(now)} UTC`),
    ),
    h(
      "div.choices",
      { role: "group", "aria-label": "Advance the clock" },
      steps.map(([by, text]) =>
        h(
          "button",
          {
            "aria-label": `Advance ${text}`,
            onclick: () =>
              act(() => post("clock/advance", { by }).then(() => `The clock moved on by ${text}.`)),
          },
          `+${text}`,
        ),
      ),
    ),
    h(
      "div.row.end",
      {},
      h(
        "button",
        { onclick: togglePause, title: "Pause or resume this page's updates" },
        liveness(connection),
      ),
      h(
        "button",
        { onclick: switchTheme, "aria-label": "Switch between light and dark" },
        icon("theme"),
      ),
      h(
        "button",
        { onclick: () => document.querySelector("dialog")?.showModal() },
        icon("again"),
        "Reset",
      ),
    ),
  );
}

/** Says why the view may not be current. @param {Connection} connection */
export function banner({ totals, unanswered, paused }) {
  const outage = unanswered
    ? "The emulator is not answering, so this may be out of date. The page keeps trying."
    : totals?.stopped;
  if (outage) return h("p.banner.bad", { role: "alert" }, icon("alert"), outage);
  return (
    paused && h("p.banner.slow", {}, icon("pause"), "This page is paused. The emulator runs on.")
  );
}
