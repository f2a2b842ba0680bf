import { get, path } from "./api.js";
import { redraw } from "./app.js";
import { TimeScale, viewOfPickedPool } from "./charts.js";
import { h } from "./dom.js";
import { moment, number } from "./format.js";
import { formulaEditor } from "./formula.js";
import { card } from "./widgets.js";

/**
 * @import {Pool} from "./api.js"
 * @import {View} from "./app.js"
 * @typedef {{time: string, targetNodes: number, nodes: number, usableNodes: number,
 *   waitingTasks: number, runningTasks: number}} Point
 * @typedef {{label: string, style: string, filled?: boolean, of: (point: Point) => number}} Series
 */

/** Two panels on one time axis, since nodes and tasks differ in scale.
 * @type {Record<string, Series[]>} */
const panels = {
  Nodes: [
    { label: "actual", style: "busy", filled: true, of: (point) => point.nodes },
    { label: "usable", style: "good dotted", of: (point) => point.usableNodes },
    { label: "target", style: "ink dashed", of: (point) => point.targetNodes },
  ],
  Tasks: [
    {
      label: "pending",
      style: "slow",
      filled: true,
      of: (point) => point.waitingTasks + point.runningTasks,
    },
    { label: "running", style: "busy dashed", of: (point) => point.runningTasks },
  ],
};

/** Where the reader points, from 0 at the left to 1 at the right. @type {number | undefined} */
let cursor;

/** @param {number | undefined} at */
function moveCursor(at) {
  cursor = at === undefined ? at : Math.min(Math.max(at, 0), 1);
  redraw();
}

/** Rounds up to an even, round number, so that the middle line gets a whole label. @param {number} value */
function ceilingOf(value) {
  const unit = 10 ** Math.max(Math.floor(Math.log10(value)) - 1, 0);
  return (
    unit *
    ([2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 60, 80].find((steps) => steps * unit >= value) ?? 100)
  );
}

/** @param {string} title @param {Series[]} series @param {Point[]} points @param {TimeScale} scale
 * @param {Point} pointed */
function panel(title, series, points, scale, pointed) {
  const top = ceilingOf(Math.max(...series.map(({ of }) => Math.max(...points.map(of)))));
  const shapes = series.flatMap(({ style, filled, of }) => {
    const levels = points.map((point) => 1 - of(point) / top);
    const steps = points.map(
      (point, index) => `H${scale.at(Date.parse(point.time))}V${levels[index]}`,
    );
    const line = `M0 ${levels[0]}${steps.join("")}H1`;
    return [
      filled && h("path.area", { class: style, d: `${line}V1H0z` }),
      h("path.line", { class: style, d: line }),
    ];
  });
  return h(
    "div.panel",
    {},
    h(
      "div.row",
      {},
      h("h3", {}, title),
      h(
        "span.tally",
        {},
        series.map(({ label, style, of }) =>
          h("span", {}, h("i.key", { class: style }), h("strong", {}, number(of(pointed))), label),
        ),
      ),
    ),
    h(
      "div.plot",
      {},
      [1, 0.5, 0].map((level) =>
        h(
          "span.rule",
          { "--level": level, "aria-hidden": "true" },
          h("span", {}, number(top * level)),
        ),
      ),
      h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, shapes),
      cursor !== undefined && h("span.cursor", { "--at": cursor }),
    ),
  );
}

/** @param {Point[]} points @param {string} now */
function historyCard(points, now) {
  const scale = new TimeScale(
    Date.parse(points[0].time),
    Date.parse(points[points.length - 1].time),
  );
  const time = scale.from + scale.span * (cursor ?? 1);
  const pointed = points.findLast((point) => Date.parse(point.time) <= time) ?? points[0];
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowLeft: -0.02, ArrowRight: 0.02, Home: -1, End: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    moveCursor((cursor ?? 1) + step);
  };
  /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
  const onpointermove = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    moveCursor((clientX - left) / width);
  };
  return card(
    "Nodes against pending tasks",
    h("span.quiet", {}, cursor === undefined ? "now" : `at ${moment(time, now)}`),
    h(
      "div.chart",
      {
        tabindex: 0,
        role: "group",
        "aria-label": "Chart. The left and right arrows move through time.",
        onkeydown,
        onpointermove,
        onpointerleave: () => moveCursor(undefined),
        onblur: () => moveCursor(undefined),
      },
      Object.entries(panels).map(([title, series]) => panel(title, series, points, scale, pointed)),
      scale.axis(),
    ),
    h(
      "p.padded.quiet",
      {},
      "Actual nodes are all that the pool has, and usable ones are idle or running. Pending tasks are waiting or running, as in $PendingTasks.",
    ),
  );
}

/** @type {View} */
export function scalingView(route, { now }) {
  return viewOfPickedPool(route, "Scaling", async (id) => {
    const [pool, history] = await Promise.all([
      /** @type {Promise<Pool>} */ (get(path`pools/${id}`, { top: 0 })),
      /** @type {Promise<{value: Point[]}>} */ (get(path`pools/${id}/history`)),
    ]);
    const editor = await formulaEditor(pool, now);
    return () => [historyCard(history.value, now), editor()];
  });
}
