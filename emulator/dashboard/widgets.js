// The parts that several views are made of. Each state has a shape and a word as well as a colour.

import { path } from "./api.js";
import { choose, currentRoute } from "./app.js";
import { h } from "./dom.js";
import { counted, number, visible } from "./format.js";

/**
 * @import {Counts, Page, Progress} from "./api.js"
 * @import {Route} from "./app.js"
 * @import {Child} from "./dom.js"
 */

const ring = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
const icons = {
  overview: "M2.5 2.5h4.5v7H2.5zM9.5 2.5h4v4h-4zM9.5 9h4v4.5h-4zM2.5 12h4.5v1.5H2.5z",
  pools: "M2 3h12v4H2zM2 9h12v4H2zM4.5 5h.1M4.5 11h.1",
  jobs: "M6.5 4h7M6.5 8h7M6.5 12h7M2.5 4h1M2.5 8h1M2.5 12h1",
  timeline: "M2 4h7M5 8h9M3 12h6",
  scaling: "M2 13h3V9h3V4h3v4h3",
  requests: "M2.5 5.5h11L11 3M13.5 10.5h-11L5 13",
  check: "M3 8.5l3.3 3.3L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  play: "M5 3.2v9.6L12.5 8z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  clock: `${ring}M8 5v3.2l2 1.3`,
  ring,
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  bolt: "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  leave: "M8 3v9M4 8.5l4 4 4-4",
  again: "M3 8a5 5 0 1 0 1.6-3.7L3 5.8M3 2.5v3.3h3.3",
  theme: `${ring}M8 2v12M8 5h4.5M8 8h6M8 11h4.5`,
};

/** @typedef {keyof typeof icons} Icon @typedef {"good" | "busy" | "slow" | "bad" | "plain"} Tone */

/** @param {Icon} name */
export function icon(name) {
  return h(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("path", { d: icons[name] }),
  );
}

/** `summaries.cpp` repeats the words that differ from a state's name, so that a search finds them.
 * @type {Record<string, [Tone, Icon, string?]>} */
const looks = {
  waiting: ["slow", "clock"],
  blocked: ["plain", "lock"],
  running: ["busy", "play"],
  succeeded: ["good", "check"],
  failed: ["bad", "cross"],
  stuck: ["bad", "alert"],
  fine: ["good", "check"],
  active: ["busy", "play"],
  completed: ["plain", "check"],
  disabled: ["plain", "pause"],
  steady: ["plain", "ring"],
  idle: ["plain", "ring"],
  offline: ["plain", "pause"],
  deallocated: ["plain", "pause"],
  preempted: ["slow", "bolt", "pre-empted"],
  leavingpool: ["plain", "leave", "leaving"],
  waitingforstarttask: ["slow", "clock", "in start task"],
  starttaskfailed: ["bad", "cross", "start task failed"],
  unusable: ["bad", "alert"],
  unknown: ["bad", "alert"],
};

/** States that are not listed, such as `resizing`, are temporary, and so get a clock.
 * @param {string} state */
export function lookOf(state) {
  const [tone, shape, label = state] = looks[state] ?? ["slow", "clock"];
  return { tone, shape, label };
}

/** @param {string} state @param {string} [text] */
export function badge(state, text) {
  const { tone, shape, label } = lookOf(state);
  return h("span.badge", { class: tone }, icon(shape), text ?? label);
}

/** Such as `3 idle`, for each state that has any. @param {Record<string, number>} counts */
export function tally(counts) {
  const entries = Object.entries(counts).filter(([, count]) => count > 0);
  return h(
    "span.tally",
    {},
    entries.map(([state, count]) => {
      const { tone, shape, label } = lookOf(state);
      return h("span", { class: tone, key: state }, icon(shape), `${number(count)} ${label}`);
    }),
  );
}

/** @type {Progress[]} */
export const progresses = ["succeeded", "failed", "running", "waiting", "blocked"];

/** @param {Counts} counts */
export const totalOf = (counts) => progresses.reduce((sum, progress) => sum + counts[progress], 0);

/** @param {Counts} counts */
export function progressBar(counts) {
  const present = progresses.filter((progress) => counts[progress] > 0);
  return h(
    "div.progress",
    {},
    h(
      "div.track",
      { "aria-hidden": "true" },
      present.map((progress) =>
        h("span", { class: `fill ${progress}`, "--share": counts[progress] }),
      ),
    ),
    present.length
      ? tally(Object.fromEntries(present.map((it) => [it, counts[it]])))
      : h("span.tally", {}, "no tasks"),
  );
}

/** @param {string} id */
export const poolLink = (id) => h("a", { href: path`#/pools/${id}` }, visible(id));
/** @param {string} id */
export const jobLink = (id) => h("a", { href: path`#/jobs/${id}` }, id);
/** @param {string} job @param {string} id @param {string} [text] */
export const taskLink = (job, id, text = id) => h("a", { href: path`#/jobs/${job}/${id}` }, text);

/** @param {Child | Child[]} title @param {Child | Child[]} tools @param {...(Child | Child[])} content */
export function card(title, tools, ...content) {
  return h(
    "section.card",
    {},
    h("header", {}, h("h2", {}, title), h("div.tools", {}, tools)),
    ...content,
  );
}

/** @param {Child[]} trail The views above this one. @param {string} title
 * @param {...(Child | Child[])} more */
export function heading(trail, title, ...more) {
  return h(
    "div.heading",
    {},
    trail.length > 0 && h("nav.trail", { "aria-label": "Breadcrumb" }, trail),
    h("div.row", {}, h("h1", {}, title), ...more),
  );
}

/** @param {Record<string, Child>} entries Those with no value are left out. */
export function facts(entries) {
  const given = Object.entries(entries).filter(
    ([, value]) => value !== undefined && value !== false,
  );
  return h(
    "dl.facts",
    {},
    given.map(([name, value]) => h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {Icon} shape @param {string} title @param {string} advice @param {string} [command] */
export function empty(shape, title, advice, command) {
  return h(
    "div.empty",
    {},
    icon(shape),
    h("p.title", {}, title),
    h("p.quiet", {}, advice),
    command && h("code", {}, command),
  );
}

/** A list's title, which says so if it counts only what a search or filter found.
 * @param {Route} route @param {Page<unknown>} page @param {string} noun */
export const listTitle = ({ parameters: { search, only } }, { total }, noun) =>
  counted(total, noun) + (search || only ? " found" : "");

export const noMatch = () =>
  empty("ring", "Nothing matches", "Try fewer letters, or another filter.");

export const noPools = () =>
  empty(
    "pools",
    "No pools yet",
    "Point a Batch client at this emulator and create one. This sets up its shell:",
    'eval "$(batchite env)"',
  );

/** @param {string} label */
export function searchBox(label) {
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    // Read the URL and not the loaded route, because only the URL follows each keystroke.
    value: currentRoute().parameters.search,
    oninput: (event) => choose({ search: event.target.value, skip: undefined }),
  });
}

/** Buttons that set one parameter; the first is the usual choice.
 * @param {Route} route @param {string} name @param {string} label @param {[string, string][]} options */
export function choices(route, name, label, options) {
  const chosen = route.parameters[name] ?? options[0][0];
  return h(
    "div.choices",
    { role: "group", "aria-label": label },
    options.map(([value, text]) =>
      h(
        "button",
        {
          "aria-pressed": `${value === chosen}`,
          onclick: () => choose({ [name]: value, skip: undefined }),
        },
        text,
      ),
    ),
  );
}

/** @param {Route} route @param {Page<unknown>} page @param {number} size */
export function pager(route, page, size) {
  const skip = Number(route.parameters.skip ?? 0);
  if (skip === 0 && page.total <= size) return undefined;
  const last = Math.max(Math.ceil(page.total / size) - 1, 0) * size;
  /** The button only looks disabled, because a disabled one would lose the focus.
   * @param {string} text @param {number} to */
  const step = (text, to) =>
    h("button", { "aria-disabled": `${to === skip}`, onclick: () => choose({ skip: to }) }, text);
  const range = page.value.length
    ? `${number(skip + 1)}–${number(skip + page.value.length)}`
    : "None";
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.quiet", {}, `${range} of ${number(page.total)}`),
    step("First", 0),
    step("Previous", Math.max(Math.min(skip - size, last), 0)),
    step("Next", Math.min(skip + size, last)),
    step("Last", last),
  );
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 * @param {[title: string, classes: string, cell: (row: Row) => Child | Child[]][]} columns
 *   The class `minor` hides a column in a narrow window.
 * @param {(row: Row) => string | undefined} [classOf]
 */
export function table(rows, keyOf, columns, classOf) {
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map(([title, classes]) => h("th", { scope: "col", class: classes }, title)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          { key: keyOf(row), class: classOf?.(row) },
          columns.map(([, classes, cell]) => h("td", { class: classes }, cell(row))),
        ),
      ),
    ),
  );
}

/** @param {string} label @param {...(Child | Child[])} content */
export function textBlock(label, ...content) {
  return h("pre.block", { tabindex: 0, role: "region", "aria-label": label }, ...content);
}

/** Moves among a group's links with the arrow keys, so that the group is one stop for Tab.
 * @param {KeyboardEvent & {currentTarget: HTMLElement}} event */
export function rove(event) {
  const links = [...event.currentTarget.querySelectorAll("a")];
  const at = links.findIndex((link) => link === event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: links.length - 1 }[event.key];
  if (to === undefined || event.altKey) return;
  event.preventDefault();
  links[to]?.focus();
}
