// An editor that tries a formula on a pool's samples. It never changes the pool.

import { path, post } from "./api.js";
import { redraw, reload } from "./app.js";
import { h } from "./dom.js";
import { duration, number, visible } from "./format.js";
import { card, icon } from "./widgets.js";

/**
 * @import {Pool, Tiers} from "./api.js"
 * @import {Icon, Tone} from "./widgets.js"
 * @typedef {{line: number, column: number, message: string, cure?: string}} Finding
 * @typedef {{error?: Finding, target?: Tiers, warnings: Finding[],
 *   variables: {name: string, value: string}[]}} Evaluation
 */

const starter = `// Enough nodes for the pending tasks, up to ten.
tasks = max($PendingTasks.GetSample(1));
$TargetDedicatedNodes = min(10, ceil(tasks / $TaskSlotsPerNode));
$NodeDeallocationOption = taskcompletion;
`;

/** @param {Finding} found @param {Tone} tone @param {Icon} shape */
function finding({ line, column, message, cure }, tone, shape) {
  return h(
    "div.why",
    { class: tone },
    icon(shape),
    h(
      "div",
      {},
      h("p", {}, h("strong", {}, `Line ${line}, column ${column}. `), visible(message)),
      cure && h("p.quiet", {}, visible(cure)),
    ),
  );
}

/** @param {Evaluation} evaluation */
function outcome({ error, target, variables, warnings }) {
  return h(
    "div.outcome",
    { role: "region", "aria-label": "Result" },
    error && finding(error, "bad", "cross"),
    target &&
      h(
        "p.calm.good",
        {},
        icon("check"),
        h(
          "span",
          {},
          "It asks for ",
          h("strong", {}, `${number(target.dedicated)} dedicated`),
          " and ",
          h("strong", {}, `${number(target.lowPriority)} Spot`),
          " nodes.",
        ),
      ),
    target &&
      h(
        "dl.variables",
        {},
        variables.map(({ name, value }) =>
          h("div", { key: name }, h("dt", {}, name), h("dd", {}, visible(value))),
        ),
      ),
    warnings.map((warning) => finding(warning, "slow", "alert")),
  );
}

/** @param {Pool} pool @param {string} now */
export async function formulaEditor(pool, now) {
  // The tab's storage keeps what has been typed through a reload.
  const draftKey = `batchite-formula-${pool.id}`;
  const text = () => sessionStorage.getItem(draftKey) ?? pool.formula ?? starter;
  /** @type {Evaluation} */
  const evaluation = await post(path`pools/${pool.id}/formula`, { formula: text() });
  /** @param {string | undefined} draft */
  const edit = (draft) => {
    if (draft === undefined) sessionStorage.removeItem(draftKey);
    else sessionStorage.setItem(draftKey, draft);
    redraw();
    reload();
  };
  const note = pool.nextEvaluation
    ? `The pool next evaluates its own formula in ${duration(now, pool.nextEvaluation)}.`
    : "This pool does not autoscale, so its present load stands in for an hour of samples.";
  return () => {
    const lines = text().split("\n");
    const isOwn = text() === pool.formula;
    return card(
      ["Formula", !isOwn && h("span.quiet", {}, " (a trial, not the pool's own)")],
      sessionStorage.getItem(draftKey) !== null &&
        h("button", { onclick: () => edit(undefined) }, icon("again"), "Discard edits"),
      h(
        "div.workbench",
        {},
        h(
          "div",
          {},
          h(
            "div.editor",
            {},
            h(
              "div.gutter",
              { "aria-hidden": "true" },
              lines.map((_, index) =>
                h("span", { class: evaluation.error?.line === index + 1 && "marked" }, index + 1),
              ),
            ),
            h("textarea", {
              key: pool.id,
              "aria-label": "Formula",
              "aria-invalid": `${Boolean(evaluation.error)}`,
              spellcheck: "false",
              wrap: "off",
              rows: Math.max(lines.length + 1, 8),
              value: text(),
              oninput: (event) => edit(event.target.value),
            }),
          ),
          h("p.padded.quiet", {}, `It is evaluated as you type, and changes nothing. ${note}`),
        ),
        outcome(evaluation),
      ),
    );
  };
}
