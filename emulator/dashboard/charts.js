// What the views of one pool over time share.

import { get } from "./api.js";
import { choose } from "./app.js";
import { h } from "./dom.js";
import { day, timeOfDay } from "./format.js";

/** @import {Page, Pool} from "./api.js" @import {Route} from "./app.js" */

const second = 1000;
const minute = 60 * second;
const hour = 60 * minute;
const wholeDay = 24 * hour;
const tickSteps = [
  ...[1, 2, 5, 15, 30].map((count) => count * second),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * minute),
  ...[1, 2, 3, 6, 12].map((count) => count * hour),
];
const mostTicks = 6;

/** Maps times, in milliseconds, to shares of a chart's width. */
export class TimeScale {
  /** @param {number} from @param {number} to */
  constructor(from, to) {
    this.from = from;
    this.span = Math.max(to - from, 1);
  }

  /** @param {number} time */
  at(time) {
    return (time - this.from) / this.span;
  }

  /** Labels at round times, each with a line that rises through the chart above it. */
  axis() {
    const least = this.span / mostTicks;
    const step = tickSteps.find((it) => it >= least) ?? Math.ceil(least / wholeDay) * wholeDay;
    const ticks = [];
    for (let time = Math.ceil(this.from / step) * step; this.at(time) <= 1; time += step)
      ticks.push(time);
    /** @param {number} time */
    const label = (time) =>
      step >= wholeDay ? day(time).slice(5) : timeOfDay(time).slice(0, step < minute ? 8 : 5);
    return h(
      "div.axis",
      { "aria-hidden": "true" },
      ticks.map((time) => h("span", { "--at": this.at(time) }, label(time))),
    );
  }
}

/** The pool that the route names, or else the likeliest to be of interest, and a control to pick
 * another. Undefined if there is none. @param {Route} route */
export async function pickPool(route) {
  /** @type {Page<Pool>} */
  const { value: pools } = await get("pools", { top: 200 });
  const id =
    route.parameters.pool ??
    (
      pools.find((pool) => pool.autoScale && pool.usedSlots > 0) ??
      pools.find((pool) => pool.usedSlots > 0) ??
      pools.find((pool) => pool.autoScale) ??
      pools.find((pool) => pool.why.outlook === "fine") ??
      pools[0]
    )?.id;
  if (id === undefined || pools.length === 0) return undefined;
  // So that the view stays with this pool when another becomes the likeliest.
  if (!route.parameters.pool) choose({ pool: id });
  const ids = new Set([...pools.map((pool) => pool.id), id]);
  const picker = h(
    "label.row.end",
    {},
    h("span.quiet", {}, "Pool"),
    h(
      "select",
      { value: id, onchange: (event) => choose({ pool: event.target.value, skip: undefined }) },
      [...ids].map((it) => h("option", {}, it)),
    ),
  );
  return { id, picker };
}
