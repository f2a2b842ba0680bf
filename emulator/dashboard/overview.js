import { get } from "./api.js";
import { h } from "./dom.js";
import { counted, number, visible } from "./format.js";
import { jobTable, noJobs } from "./jobs.js";
import { poolSummary, previewNodes, quotaMeters } from "./pools.js";
import { troubleEntry, troublesOf } from "./troubles.js";
import { card, icon, lookOf, noPools } from "./widgets.js";

/**
 * @import {Job, Notice, Page, Pool} from "./api.js"
 * @import {View} from "./app.js"
 * @import {Child} from "./dom.js"
 * @import {Trouble} from "./troubles.js"
 * @import {Icon, Tone} from "./widgets.js"
 * @typedef {{value: Notice[], truncated: string[]}} Notices
 */

const shown = { pools: 4, jobs: 6, troubles: 10, notices: 5 };
/** The emulator explains no more jobs than this. */
const mostExplainedJobs = 100;

/** @param {string} label @param {number} value @param {{tone: Tone, shape: Icon}} look */
function figure(label, value, { tone, shape }) {
  return h(
    "div.card",
    { class: tone },
    h("dt", {}, icon(shape), label),
    h("dd", {}, number(value)),
  );
}

/** @param {string} section @param {Page<unknown>} page @param {string} noun */
function linkToAll(section, page, noun) {
  return (
    page.total > page.value.length &&
    h("a", { href: `#/${section}` }, `All ${counted(page.total, noun)}`)
  );
}

/** @param {Notice} notice */
function noticeEntry({ code, record, message, cure }) {
  return h(
    "div.why.slow",
    { key: `${code} ${record}` },
    icon("alert"),
    h(
      "div",
      {},
      h("p.code", {}, h("strong", {}, code), h("span.quiet", {}, visible(record))),
      h("p", {}, visible(message)),
      h("p.quiet", {}, cure),
    ),
  );
}

/** The first `count` entries, and a control that unfolds the rest.
 * @param {Child[]} entries @param {number} count */
function folded(entries, count) {
  const rest = entries.slice(count);
  return [
    ...entries.slice(0, count),
    rest.length > 0 &&
      h("details", {}, h("summary.padded.quiet", {}, `${number(rest.length)} more`), rest),
  ];
}

/** @param {Notices} board */
function noticeCard({ value: notices, truncated }) {
  return card(
    "Notices",
    notices.length > 0 && h("span.badge.slow", {}, number(notices.length)),
    notices.length === 0 && h("p.calm.good", {}, icon("check"), "Nothing was assumed."),
    folded(notices.map(noticeEntry), shown.notices),
    truncated.length > 0 &&
      h("p.padded.quiet", {}, `There are more of ${truncated.join(", ")} than can be listed.`),
  );
}

/** @param {Trouble[]} troubles @param {number} failedTasks */
function attentionCard(troubles, failedTasks) {
  const explained = troubles.flatMap(({ why, consequences }) => [why, ...consequences]);
  const jobs = new Set(explained.map(({ job }) => job).filter(Boolean));
  const calm = failedTasks
    ? `Nothing is stuck, but ${counted(failedTasks, "task")} failed in jobs that have ended.`
    : "Nothing is stuck.";
  return card(
    "Needs attention",
    troubles.length > 0 && h("span.badge.bad", {}, number(troubles.length)),
    troubles.length === 0 &&
      h(
        "p.calm",
        { class: failedTasks ? "slow" : "good" },
        icon(failedTasks ? "alert" : "check"),
        calm,
      ),
    folded(
      troubles.map((trouble) => troubleEntry(trouble)),
      shown.troubles,
    ),
    jobs.size >= mostExplainedJobs &&
      h("p.padded.quiet", {}, `Only the first ${mostExplainedJobs} jobs in trouble are listed.`),
  );
}

/** @type {View} */
export async function overview(_route, { now, nodes, tasks, quota }) {
  const [pools, jobs, troubles, notices] = await Promise.all([
    /** @type {Promise<Page<Pool>>} */ (get("pools", { top: shown.pools, nodes: previewNodes })),
    /** @type {Promise<Page<Job>>} */ (get("jobs", { top: shown.jobs })),
    troublesOf({}),
    /** @type {Promise<Notices>} */ (get("notices")),
  ]);
  return () => [
    h("h1.unseen", {}, "Overview"),
    h(
      "dl.figures",
      {},
      figure("Nodes", nodes, { tone: "plain", shape: "pools" }),
      figure("Running tasks", tasks.running, lookOf("running")),
      figure("Waiting", tasks.waiting, lookOf("waiting")),
      figure("Blocked", tasks.blocked, lookOf("blocked")),
      figure("Succeeded", tasks.succeeded, lookOf("succeeded")),
      figure("Failed", tasks.failed, lookOf("failed")),
    ),
    h(
      "div.columns.overview",
      {},
      h(
        "div.stack",
        {},
        card(
          "Pools",
          linkToAll("pools", pools, "pool"),
          pools.total ? pools.value.map(poolSummary) : noPools(),
        ),
        card(
          "Jobs",
          linkToAll("jobs", jobs, "job"),
          jobs.total ? jobTable(jobs.value, now, false) : noJobs(),
        ),
      ),
      h(
        "div.stack",
        {},
        attentionCard(troubles, tasks.failed),
        card("Quota", undefined, quotaMeters(quota)),
        noticeCard(notices),
      ),
    ),
  ];
}
