// One node: its card beside the pool's grid, and the output of its start or preparation task.

import { Refusal, get, getBatch, orRefusal, path, post, queryOf } from "./api.js";
import { act } from "./app.js";
import { h } from "./dom.js";
import { nodeName, visible } from "./format.js";
import { jsonBlock } from "./json.js";
import { outputPanel } from "./output.js";
import { outputHref } from "./troubles.js";
import { badge, card, empty, heading, icon, poolLink, taskLink } from "./widgets.js";

/**
 * @import {PoolNode, Resource} from "./api.js"
 * @import {View} from "./app.js"
 */

/** @param {string} pool @param {string} node @param {string} [text] */
export const nodeLink = (pool, node, text = nodeName(node)) =>
  h("a", { href: path`#/pools/${pool}` + queryOf({ node }) }, text);

/** @param {string} pool @param {PoolNode} node @param {string} kind @param {string} outcome */
async function orderFault(pool, node, kind, outcome) {
  // The fault expires at once. Otherwise, if the node is out of use now, it would be hit later.
  const { strikes } = await post("faults", { kind, pool, node: node.id, count: 1, for: "PT1S" });
  return `Node ${nodeName(node.id)} ${strikes ? outcome : "is already out of use"}.`;
}

/** @param {string} pool @param {PoolNode} node */
function faultButtons(pool, node) {
  /** @param {string} kind @param {string} outcome */
  const order = (kind, outcome) => () => act(() => orderFault(pool, node, kind, outcome));
  const preempt = order("preempt", "was pre-empted, and comes back in 5 minutes");
  return h(
    "div.row",
    {},
    node.spot && h("button", { onclick: preempt }, icon("bolt"), "Pre-empt"),
    h("button", { onclick: order("unusable", "is now unusable") }, icon("alert"), "Make unusable"),
    h("span.quiet", {}, node.spot ? "Spot" : "Dedicated, so never pre-empted"),
  );
}

/** @param {string} pool @param {string} node
 * @param {{state: string, result?: string, exitCode?: number}} info */
function startTaskLine(pool, node, { state, result, exitCode }) {
  const failure = exitCode === undefined ? "failed" : `failed with exit code ${exitCode}`;
  const end = result === "success" ? "succeeded" : failure;
  return h(
    "p",
    {},
    `Its start task ${state === "running" ? "is running" : end}. `,
    h("a", { href: outputHref({ pool, node }) }, "Output"),
  );
}

/** @param {string} pool @param {PoolNode} node @param {Resource} resource */
function chosenNodeCard(pool, node, { record, json }) {
  /** @type {{code: string, message: string}[]} */
  const errors = record.errors ?? [];
  const tasks = node.tasks.map(({ job, id }) =>
    h("li.busy", { key: `${job}/${id}` }, icon("play"), taskLink(job, id, `${job}/${id}`)),
  );
  return card(
    `Node ${nodeName(node.id)}`,
    badge(node.state),
    h(
      "div.padded.stack",
      {},
      faultButtons(pool, node),
      errors.map(({ code, message }) => h("p.reason", {}, visible(`${code}: ${message}`))),
      record.startTaskInfo && startTaskLine(pool, node.id, record.startTaskInfo),
      tasks.length ? h("ul.list", {}, tasks) : h("p.quiet", {}, "It runs no task."),
    ),
    h("details", {}, h("summary", {}, "JSON"), jsonBlock(json)),
  );
}

/** @param {string} pool @param {string | undefined} id The node that the address names.
 * @param {PoolNode | undefined} node */
export async function nodeCard(pool, id, node) {
  const resource = node && (await orRefusal(getBatch(path`pools/${pool}/nodes/${node.id}`)));
  const absence = id
    ? empty("pools", `Node ${nodeName(id)} is not in this pool`, "It may have left.")
    : empty("pools", "No node is chosen", "Choose one to see its tasks, or to take it out of use.");
  return h(
    "aside",
    { key: id, "data-reveal": Boolean(id), "aria-label": "Chosen node" },
    node && resource && !(resource instanceof Refusal)
      ? chosenNodeCard(pool, node, resource)
      : card("Node", undefined, absence),
  );
}

/** @type {View} */
export async function nodeOutputView({ segments: [, pool, node], parameters: { job } }) {
  const source = path`pools/${pool}/nodes/${node}/output`;
  const output = await orRefusal(get(source, { job }));
  return () => [
    heading(
      [h("a", { href: "#/pools" }, "Pools"), poolLink(pool), nodeLink(pool, node)],
      job ? `Preparation task of job ${visible(job)}` : "Start task",
    ),
    card(
      "Output",
      undefined,
      output instanceof Refusal
        ? empty("ring", "No output", output.message)
        : outputPanel(output, source, { job }),
    ),
  ];
}
