// Explanations of why a pool, job or task is as it is.

import { get, path, queryOf } from "./api.js";
import { h } from "./dom.js";
import { counted, visible, withPlainDurations } from "./format.js";
import { icon, jobLink, lookOf, poolLink, taskLink } from "./widgets.js";

/**
 * @import {Explanation, Parameters} from "./api.js"
 * @import {Child} from "./dom.js"
 * @typedef {{job: string, task: string} | {pool: string, node: string, job?: string}} Run
 * @typedef {{why: Explanation, output?: Run, consequences: Explanation[]}} Trouble
 */

/** @param {Parameters} subject With none, all that is stuck. @returns {Promise<Trouble[]>} */
export async function troublesOf(subject) {
  return (await get("troubles", subject)).value;
}

/** @param {Trouble} trouble */
export const isTrouble = ({ why }) => why.outlook !== "fine";

/** @param {Explanation} about @returns {Child[]} */
function subjectOf({ pool, job = "", task, tasks = 0 }) {
  if (pool) return ["pool ", poolLink(pool)];
  if (task && tasks === 1) return ["task ", taskLink(job, task, `${job}/${task}`)];
  return [tasks ? `${counted(tasks, "task")} of job ` : "job ", jobLink(job)];
}

/** @param {Run} run */
export function outputHref(run) {
  return "task" in run
    ? path`#/jobs/${run.job}/${run.task}`
    : path`#/pools/${run.pool}/${run.node}` + queryOf({ job: run.job });
}

/** @param {Trouble} trouble @param {boolean} [withSubject] False on the subject's own page. */
export function troubleEntry({ why, output, consequences }, withSubject = true) {
  const { tone, shape } = lookOf(why.outlook);
  const href = output && outputHref(output);
  return h(
    "div.why",
    { class: tone, key: [why.code, why.pool, why.job, why.task].join() },
    icon(shape),
    h(
      "div",
      {},
      h(
        "p.code",
        {},
        h("strong", {}, why.code),
        withSubject && h("span.quiet", {}, subjectOf(why)),
      ),
      h("p", {}, visible(why.cause)),
      why.stderr &&
        h(
          "div.excerpt",
          { tabindex: 0, role: "region", "aria-label": "The end of its stderr" },
          h("pre", {}, visible(why.stderr)),
        ),
      href && href !== location.hash.split("?")[0] && h("p", {}, h("a", { href }, "Whole output")),
      consequences.length > 0 &&
        h(
          "p",
          {},
          "It also holds up",
          consequences.flatMap((other, index) => [index ? ", " : " ", ...subjectOf(other)]),
          ".",
        ),
      why.cure && h("p.quiet", {}, visible(withPlainDurations(why.cure))),
    ),
  );
}
