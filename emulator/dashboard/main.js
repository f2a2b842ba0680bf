// The loop that loads the chosen view and keeps it current.

import { NoAnswer, Refusal, adoptToken, get } from "./api.js";
import { announce, currentRoute } from "./app.js";
import { h, render } from "./dom.js";
import { banner, resetDialog, restoreTheme, sidebar, toolbar } from "./frame.js";
import { jobView, jobsView } from "./jobs.js";
import { nodeOutputView } from "./node.js";
import { overview } from "./overview.js";
import { poolView, poolsView } from "./pools.js";
import { requestView, requestsView } from "./requests.js";
import { scalingView } from "./scaling.js";
import { taskView } from "./task.js";
import { timelineView } from "./timeline.js";
import { empty, heading } from "./widgets.js";

/**
 * @import {Totals} from "./api.js"
 * @import {View} from "./app.js"
 * @import {Child} from "./dom.js"
 * @import {Section} from "./frame.js"
 */

/** Each has a view for each depth of its path. @type {(Section & {views: View[]})[]} */
const sections = [
  { name: "", title: "Overview", shape: "overview", views: [overview] },
  { name: "pools", title: "Pools", shape: "pools", views: [poolsView, poolView, nodeOutputView] },
  { name: "jobs", title: "Jobs", shape: "jobs", views: [jobsView, jobView, taskView] },
  { name: "timeline", title: "Timeline", shape: "timeline", views: [timelineView] },
  { name: "scaling", title: "Scaling", shape: "scaling", views: [scalingView] },
  { name: "requests", title: "Requests", shape: "requests", views: [requestsView, requestView] },
];

/** Milliseconds between loads. The wait after a slow load is longer, to leave the emulator time. */
const wait = { shortest: 1000, longest: 8000, timesTheLoad: 8 };
/** After so many milliseconds without an answer, the page says so. */
const patience = 3000;

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
const page = {
  /** @type {Totals | undefined} */
  totals: undefined,
  /** @type {() => Child[]} */
  content: () => [],
  path: "",
  section: sections[0],
  unanswered: false,
  paused: false,
  notice: "",
};
const timers = { poll: 0, notice: 0 };
let polling = false;
/** The reader has asked for an update since the current load began, so another must follow. */
let requested = false;
/** The last load failed, so it is repeated even while the page is paused. */
let failed = false;

function togglePause() {
  page.paused = !page.paused;
  draw();
  if (!page.paused) load();
}

function draw() {
  render(root, [
    h("button.skip", { onclick: () => root.querySelector("main")?.focus() }, "Skip to the content"),
    sidebar(sections, page.section),
    h(
      "div.body",
      {},
      toolbar(page, togglePause),
      banner(page),
      h("main", { key: page.path, tabindex: -1 }, page.content()),
    ),
    h("p.notice", { role: "status" }, page.notice),
    resetDialog(),
  ]);
  document.title = `${root.querySelector("h1")?.textContent ?? page.section.title} · batchite`;
}

/** Scrolls, once, to what the reader has just opened, such as a node's card. */
function revealNew() {
  for (const element of root.querySelectorAll("[data-reveal]")) {
    element.removeAttribute("data-reveal");
    element.scrollIntoView({ block: "nearest" });
  }
}

/** @param {Error} error @returns {Child[]} */
function errorPage(error) {
  const status = error instanceof Refusal && error.status;
  if (status === 403) {
    const advice = "Open the one that the emulator printed when it started, or print it again:";
    return [empty("lock", "This page needs its link", advice, "batchite dashboard")];
  }
  const { name, title } = page.section;
  const advice =
    "It may have been deleted, or the emulator reset. It will show here if it appears.";
  return [
    heading([h("a", { href: `#/${name}` }, title)], status === 404 ? "Not found" : "Not shown"),
    h("div.card", {}, empty("ring", error.message, status === 404 ? advice : "")),
  ];
}

/** A paused page only checks that the emulator is there, runs, and has not been reset.
 * @param {boolean} evenIfPaused */
async function loadView(evenIfPaused) {
  const route = currentRoute();
  const [name = "", ...ids] = route.segments;
  page.section = sections.find((section) => section.name === name) ?? sections[0];
  /** @type {Totals} */
  const totals = await get("totals");
  const isReplaced = page.totals && page.totals.epoch !== totals.epoch;
  if (isReplaced) announce("The emulator has been reset, restored or restarted.");
  const isDue = evenIfPaused || isReplaced || page.totals?.stopped !== totals.stopped;
  if (page.paused && !isDue) return;
  page.totals = totals;
  const content = await (page.section.views[ids.length] ?? page.section.views[0])(route, totals);
  // The reader may have paused the page meanwhile.
  if (!page.paused || isDue) page.content = content;
}

/** @param {Error} error @param {boolean} moved Whether the reader has gone to another view. */
function showFailure(error, moved) {
  failed = true;
  page.unanswered = error instanceof NoAnswer;
  if (error instanceof Refusal && error.status === 403) page.totals = undefined;
  // With no answer the last picture stays, unless it is of another view.
  if (!page.unanswered) page.content = () => errorPage(error);
  else if (moved) page.content = () => [];
}

async function loadAndDraw() {
  const path = location.hash.split("?")[0] || "#/";
  const moved = page.path !== "" && page.path !== path;
  const evenIfPaused = requested || failed;
  requested = failed = false;
  // A suspended emulator still accepts connections, so no call fails.
  const overdue = setTimeout(() => {
    page.unanswered = true;
    draw();
  }, patience);
  await loadView(evenIfPaused).then(
    () => (page.unanswered = false),
    (error) => showFailure(error, moved),
  );
  clearTimeout(overdue);
  page.path = path;
  draw();
  if (moved) {
    root.querySelector("main")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  revealNew();
}

/** One load runs at a time, and none while the page is hidden. */
async function poll() {
  if (polling || document.hidden) return;
  polling = true;
  clearTimeout(timers.poll);
  const began = performance.now();
  try {
    await loadAndDraw();
  } finally {
    polling = false;
    const earned = Math.min(wait.timesTheLoad * (performance.now() - began), wait.longest);
    const usual = page.unanswered ? wait.shortest : Math.max(wait.shortest, earned);
    timers.poll = setTimeout(poll, requested ? 0 : usual);
  }
}

/** Loads the view now, even if the page is paused. */
function load() {
  requested = true;
  poll();
}

addEventListener("notice", (event) => {
  page.notice = /** @type {CustomEvent<string>} */ (event).detail;
  draw();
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
document.addEventListener("visibilitychange", () => (page.paused ? poll() : load()));

restoreTheme();
adoptToken();
load();
