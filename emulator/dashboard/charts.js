// What the timeline and the scaling view share: a time axis and the pool picker.

import { Refusal, get, orRefusal } from "./api.js";
import { choose, currentRoute } from "./app.js";
import { h } from "./dom.js";
import { day, timeOfDay, visible } from "./format.js";
import { empty, heading, noPools } from "./widgets.js";

/**
 * @import {Page, Pool} from "./api.js"
 * @import {Route} from "./app.js"
 * @import {Child} from "./dom.js"
 */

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

/** The pool that is most likely to be of interest. @param {Pool[]} pools At least one. */
function likeliestPool(pools) {
  return (
    pools.find((pool) => pool.autoScale && pool.usedSlots > 0) ??
    pools.find((pool) => pool.usedSlots > 0) ??
    pools.find((pool) => pool.autoScale) ??
    pools.find((pool) => pool.why.outlook === "fine") ??
    pools[0]
  );
}

/** @param {Pool[]} pools @param {string} chosen @param {boolean} isGone */
function poolPicker(pools, chosen, isGone) {
  const ids = new Set([...pools.map((pool) => pool.id), chosen]);
  /** @param {string} id */
  const label = (id) => visible(id === chosen && isGone ? `${id} (gone)` : id);
  return h(
    "label.row.end",
    {},
    h("span.quiet", {}, "Pool"),
    h(
      "select",
      { value: chosen, onchange: (event) => choose({ pool: event.target.value, skip: undefined }) },
      [...ids].map((id) => h("option", { key: id, value: id }, label(id))),
    ),
  );
}

/** A view of the pool that the route names, under a control to pick another.
 * @param {Route} route @param {string} title
 * @param {(pool: string) => Promise<() => Child[]>} load @returns {Promise<() => Child[]>} */
export async function viewOfPickedPool(route, title, load) {
  /** @type {Page<Pool>} */
  const { value: pools } = await get("pools", { top: 200 });
  if (pools.length === 0) return () => [heading([], title), h("div.card", {}, noPools())];
  const id = route.parameters.pool ?? likeliestPool(pools).id;
  // Put the id in the URL, so that the view stays with this pool when another gets busier.
  const { segments, parameters } = currentRoute();
  if (segments[0] === route.segments[0] && !parameters.pool) choose({ pool: id });

  const content = await orRefusal(load(id));
  const isGone = content instanceof Refusal;
  if (isGone && content.status !== 404) throw content;
  const advice = "It may have been deleted, or the emulator reset. Pick another above.";
  return () => [
    heading([], title, poolPicker(pools, id, isGone)),
    ...(isGone
      ? [h("div.card", {}, empty("pools", `There is no pool ${visible(id)}`, advice))]
      : content()),
  ];
}
