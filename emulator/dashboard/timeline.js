import { get, path } from "./api.js";
import { TimeScale, pickPool } from "./charts.js";
import { h } from "./dom.js";
import { counted, duration, nodeName, timeOfDay } from "./format.js";
import { card, choices, empty, heading, noPools, pager, rove } from "./widgets.js";

/**
 * @import {Page} from "./api.js"
 * @import {View} from "./app.js"
 * @typedef {{node: string, job: string, task: string, outcome: string, from: string, to: string}} Bar
 * @typedef {{node: string, nodes: number, gone: boolean, attempts: number} &
 *   ({bars: Bar[]} | {load: number[], failures: number[]})} Lane
 */

const lanesPerPage = 24;
const outcomes = {
  succeeded: "succeeded",
  running: "running",
  failed: "failed",
  requeued: "requeued or retried",
};

/** Tasks that share a node at one time go in rows of their own. @param {Bar[]} bars @param {TimeScale} scale */
function barTrack(bars, scale) {
  /** @type {number[]} */
  const rowEnds = [];
  const spans = bars.map((bar) => ({ bar, from: Date.parse(bar.from), to: Date.parse(bar.to) }));
  const links = spans
    .sort((a, b) => a.from - b.from || a.to - b.to)
    .map(({ bar, from, to }, index) => {
      const free = rowEnds.findIndex((end) => end <= from);
      const row = free < 0 ? rowEnds.length : free;
      rowEnds[row] = to;
      const description = `${bar.job}/${bar.task}, ${bar.outcome}, from ${timeOfDay(from)} for ${duration(bar.from, bar.to)}, on node ${nodeName(bar.node)}`;
      return h(
        "a.bar.fill",
        {
          class: bar.outcome,
          href: path`#/jobs/${bar.job}/${bar.task}`,
          title: description,
          "aria-label": description,
          tabindex: index === 0 ? 0 : -1,
          "--at": scale.at(from),
          "--width": scale.at(to) - scale.at(from),
          "--row": row,
        },
        h("span", {}, bar.task),
      );
    });
  return h("div.bars", { "--rows": rowEnds.length, onkeydown: rove }, links);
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
    lanes.some((lane) => "load" in lane) &&
      h(
        "span",
        {},
        "A node with too many tasks to draw shows the share of its slots in use, with a dot where any failed. A shorter span shows each task.",
      ),
  );
}

/** @type {View} */
export async function timelineView(route) {
  const pool = await pickPool(route);
  if (!pool) return () => [heading([], "Timeline"), h("div.card", {}, noPools())];
  const { last, skip } = route.parameters;
  /** @type {{from: string, to: string, lanes: Page<Lane>}} */
  const { from, to, lanes } = await get(path`pools/${pool.id}/timeline`, {
    last,
    skip,
    top: lanesPerPage,
  });
  const scale = new TimeScale(Date.parse(from), Date.parse(to));
  return () => [
    heading([], "Timeline", pool.picker),
    card(
      "Tasks on nodes",
      choices(route, "last", "Span", [
        ["", "All"],
        ["PT1H", "1 h"],
        ["PT10M", "10 min"],
        ["PT1M", "1 min"],
      ]),
      lanes.total === 0 &&
        empty(
          "timeline",
          "No task has run here in this span",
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
              { role: "group", "aria-label": `Node ${nodeName(lane.node)}` },
              laneLabel(lane),
              "bars" in lane ? barTrack(lane.bars, scale) : loadTrack(lane),
            ),
          ),
        ),
      pager(route, lanes, lanesPerPage),
    ),
  ];
}
