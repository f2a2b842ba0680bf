import { get, path } from "./api.js";
import { TimeScale, viewOfPickedPool } from "./charts.js";
import { h } from "./dom.js";
import { counted, duration, moment, nodeName, shortLabels } from "./format.js";
import { card, choices, empty, pager, rove } from "./widgets.js";

/**
 * @import {Page} from "./api.js"
 * @import {Route, View} from "./app.js"
 * @typedef {{node: string, job: string, task: string, outcome: string, from: string, to: string}} Bar
 * @typedef {{node: string, nodes: number, gone: boolean, attempts: number} &
 *   ({bars: Bar[]} | {load: number[], failures: number[]})} Lane
 */

const lanesPerPage = 24;
/** The share of a lane that even the shortest bar takes. A lane's 200 bars must fit. */
const leastWidth = 0.004;
const outcomes = {
  succeeded: "succeeded",
  running: "running",
  failed: "failed",
  requeued: "requeued, retried or deleted",
};

/** Bars that overlap in time go in different rows. Those too short to see are widened, and push
 * their neighbours aside instead of hiding them. @param {Bar[]} bars @param {TimeScale} scale */
function layOut(bars, scale) {
  /** @param {string} time */
  const at = (time) => scale.at(Date.parse(time));
  const boxes = bars
    .map((bar) => ({ bar, left: at(bar.from), right: at(bar.to), row: 0 }))
    .sort((a, b) => a.left - b.left || a.right - b.right);
  /** @type {(typeof boxes)[]} */
  const rows = [];
  for (const box of boxes) {
    const free = rows.findIndex((row) => row[row.length - 1].right <= box.left);
    box.row = free < 0 ? rows.length : free;
    (rows[box.row] ??= []).push(box);
  }
  for (const row of rows) {
    let edge = 0;
    for (const box of row) {
      box.left = Math.max(box.left, edge);
      edge = box.right = Math.max(box.right, box.left + leastWidth);
    }
    edge = 1;
    for (const box of row.toReversed()) {
      box.right = Math.min(box.right, edge);
      edge = box.left = Math.min(box.left, box.right - leastWidth);
    }
  }
  return { boxes, rows: rows.length };
}

/** @param {Bar[]} bars @param {TimeScale} scale @param {Map<string, string>} labels
 * @param {string} now */
function barTrack(bars, scale, labels, now) {
  const { boxes, rows } = layOut(bars, scale);
  const links = boxes.map(({ bar, left, right, row }, index) => {
    const description = `${bar.job}/${bar.task}, ${bar.outcome}, from ${moment(bar.from, now)} for ${duration(bar.from, bar.to)}, on node ${nodeName(bar.node)}`;
    return h(
      "a.bar.fill",
      {
        class: bar.outcome,
        href: path`#/jobs/${bar.job}/${bar.task}`,
        title: description,
        "aria-label": description,
        tabindex: index === 0 ? 0 : -1,
        "--at": left,
        "--width": right - left,
        "--row": row,
      },
      h("span", {}, labels.get(bar.task)),
    );
  });
  return h("div.bars", { "--rows": rows, onkeydown: rove }, links);
}

/** @param {{attempts: number, load: number[], failures: number[]}} lane */
function loadTrack({ attempts, load, failures }) {
  const failed = failures.reduce((sum, count) => sum + count);
  return h(
    "div.load",
    { role: "img", "aria-label": `${counted(attempts, "attempt")}, of which ${failed} failed` },
    load.map((percent, column) =>
      h("i", { class: failures[column] > 0 && "marked", "--level": Math.min(percent / 100, 1) }),
    ),
  );
}

/** A lane is named after its latest node. @param {Lane} lane */
function laneLabel({ node, nodes, gone }) {
  const note = nodes > 1 ? `+${nodes - 1} earlier` : gone && "gone";
  return h("span.label", {}, h("code", {}, nodeName(node)), h("span.quiet", {}, note));
}

/** @param {Lane[]} lanes */
function legend(lanes) {
  return h(
    "p.tally.padded",
    {},
    lanes.some((lane) => "bars" in lane) &&
      h(
        "span.tally",
        {},
        Object.entries(outcomes).map(([outcome, text]) =>
          h("span", {}, h("i.swatch.fill", { class: outcome }), text),
        ),
      ),
    lanes.some((lane) => lane.nodes > 1) &&
      h(
        "span",
        {},
        "“+1 earlier” counts the nodes that had the lane before this one, and have left.",
      ),
    lanes.some((lane) => "load" in lane) &&
      h(
        "span",
        {},
        "A node with too many tasks to draw shows the share of its slots in use, with a dot where any failed. A shorter span shows each task.",
      ),
  );
}

/** @param {Route} route @param {string} pool @param {string} now */
async function loadTimeline(route, pool, now) {
  const { last, skip } = route.parameters;
  /** @type {{from: string, to: string, eventsSince?: string, lanes: Page<Lane>}} */
  const { from, to, eventsSince, lanes } = await get(path`pools/${pool}/timeline`, {
    last,
    skip,
    top: lanesPerPage,
  });
  const scale = new TimeScale(Date.parse(from), Date.parse(to));
  const bars = lanes.value.flatMap((lane) => ("bars" in lane ? lane.bars : []));
  const labels = shortLabels(bars.map((bar) => bar.task));
  return () => [
    card(
      "Tasks on nodes",
      choices(route, "last", "Span", [
        ["", "All"],
        ["PT1H", "1 h"],
        ["PT10M", "10 min"],
        ["PT1M", "1 min"],
      ]),
      eventsSince &&
        h(
          "p.padded.quiet",
          {},
          `Attempts may be missing: the event log goes back only to ${moment(eventsSince, now)}. From before then, each task that still exists shows only its latest attempt.`,
        ),
      lanes.total === 0 &&
        empty(
          "timeline",
          eventsSince ? "No attempt is known in this span" : "No task has run here in this span",
          "Each attempt appears as a bar on its node.",
        ),
      lanes.total > 0 && legend(lanes.value),
      lanes.total > 0 &&
        h(
          "div.timeline",
          {},
          scale.axis(),
          lanes.value.map((lane) =>
            h(
              "div.lane",
              { key: lane.node, role: "group", "aria-label": `Node ${nodeName(lane.node)}` },
              laneLabel(lane),
              "bars" in lane ? barTrack(lane.bars, scale, labels, now) : loadTrack(lane),
            ),
          ),
        ),
      pager(route, lanes, lanesPerPage),
    ),
  ];
}

/** @type {View} */
export function timelineView(route, { now }) {
  return viewOfPickedPool(route, "Timeline", (pool) => loadTimeline(route, pool, now));
}
