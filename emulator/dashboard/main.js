// The frame around the views, and the loop that keeps them current.

import { Refusal, adoptToken, get, post } from "./api.js";
import { act, currentRoute } from "./app.js";
import { h, render } from "./dom.js";
import { day, timeOfDay } from "./format.js";
import { jobView, jobsView } from "./jobs.js";
import { overview } from "./overview.js";
import { poolView, poolsView } from "./pools.js";
import { requestView, requestsView } from "./requests.js";
import { scalingView } from "./scaling.js";
import { taskView } from "./task.js";
import { timelineView } from "./timeline.js";
import { empty, icon } from "./widgets.js";

/**
 * @import {Status} from "./api.js"
 * @import {View} from "./app.js"
 * @import {Child} from "./dom.js"
 * @import {Icon} from "./widgets.js"
 */

/** Each has a view for each depth of its path.
 * @type {{name: string, title: string, shape: Icon, views: View[]}[]} */
const sections = [
  { name: "", title: "Overview", shape: "overview", views: [overview] },
  { name: "pools", title: "Pools", shape: "pools", views: [poolsView, poolView] },
  { name: "jobs", title: "Jobs", shape: "jobs", views: [jobsView, jobView, taskView] },
  { name: "timeline", title: "Timeline", shape: "timeline", views: [timelineView] },
  { name: "scaling", title: "Scaling", shape: "scaling", views: [scalingView] },
  { name: "requests", title: "Requests", shape: "requests", views: [requestsView, requestView] },
];

const steps = [
  ["PT1M", "1 min"],
  ["PT5M", "5 min"],
  ["PT1H", "1 h"],
];
/** A slow load earns a longer rest, so that looking takes a small share of the emulator's time. */
const rest = { shortest: 1000, longest: 8000, perWork: 8 };

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
const page = {
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {() => Child[]} */
  content: () => [],
  path: "",
  section: sections[0],
  unreachable: false,
  paused: false,
  notice: "",
};
const timers = { load: 0, notice: 0 };
let loading = false;
let stale = false;

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function sidebar() {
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
          { href: `#/${section.name}`, "aria-current": section === page.section && "page" },
          icon(section.shape),
          section.title,
        ),
      ),
    ),
    h("p.host.quiet", {}, location.host),
  );
}

function resetDialog() {
  const close = () => root.querySelector("dialog")?.close();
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

/** @param {Status} status */
function toolbar({ now }) {
  const togglePause = () => {
    page.paused = !page.paused;
    load();
  };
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
        page.paused ? icon("pause") : h("span.pulse"),
        page.paused ? "Paused" : "Live",
      ),
      h(
        "button",
        { onclick: switchTheme, "aria-label": "Switch between light and dark" },
        icon("theme"),
      ),
      h(
        "button",
        { onclick: () => root.querySelector("dialog")?.showModal() },
        icon("again"),
        "Reset",
      ),
    ),
  );
}

function draw() {
  const outage = page.unreachable
    ? "The emulator is not answering. This page goes on trying."
    : page.status?.stopped;
  render(root, [
    h("button.skip", { onclick: () => root.querySelector("main")?.focus() }, "Skip to the content"),
    sidebar(),
    h(
      "div.body",
      {},
      page.status && toolbar(page.status),
      outage && h("p.outage", { role: "alert" }, icon("alert"), outage),
      h("main", { key: page.path, tabindex: -1 }, page.content()),
    ),
    h("p.notice", { role: "status" }, page.notice),
    resetDialog(),
  ]);
  document.title = `${root.querySelector("h1")?.textContent ?? page.section.title} · batchite`;
}

/** @param {Error} error @returns {Child[]} */
function refusalPage(error) {
  if (error instanceof Refusal && error.status === 403) {
    return [
      empty(
        "lock",
        "This page needs its link",
        "Open the one that the emulator printed when it started, or print it again:",
        "batchite dashboard",
      ),
    ];
  }
  return [
    empty(
      "ring",
      error.message,
      "It may have been deleted, or the emulator reset. It will show here if it appears.",
    ),
  ];
}

async function loadView() {
  try {
    const route = currentRoute();
    const [name = "", ...ids] = route.segments;
    page.section = sections.find((section) => section.name === name) ?? sections[0];
    const status = await get("status", { top: 0 });
    page.status = status;
    page.content = await (page.section.views[ids.length] ?? page.section.views[0])(route, status);
    page.unreachable = false;
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // That is how `fetch` reports a failed connection. The last picture stays.
    page.unreachable = error instanceof TypeError;
    if (!page.unreachable) page.content = () => refusalPage(error);
  }
}

/** One load runs at a time, and none while the page is hidden. */
async function load() {
  stale = true;
  if (loading || document.hidden) return;
  loading = true;
  clearTimeout(timers.load);
  let began = 0;
  while (stale && !document.hidden) {
    stale = false;
    began = performance.now();
    const path = location.hash.split("?")[0];
    await loadView();
    const moved = page.path !== "" && page.path !== path;
    page.path = path;
    draw();
    if (moved) {
      root.querySelector("main")?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
  }
  loading = false;
  const earned = Math.min(rest.perWork * (performance.now() - began), rest.longest);
  if (!page.paused) timers.load = setTimeout(load, Math.max(rest.shortest, earned));
}

addEventListener("notice", (event) => {
  page.notice = /** @type {CustomEvent<string>} */ (event).detail;
  clearTimeout(timers.notice);
  timers.notice = setTimeout(() => {
    page.notice = "";
    draw();
  }, 5000);
});
addEventListener("hashchange", () => {
  adoptToken();
  load();
});
addEventListener("reload", load);
addEventListener("redraw", draw);
document.addEventListener("visibilitychange", () => page.paused || load());

adoptToken();
load();
