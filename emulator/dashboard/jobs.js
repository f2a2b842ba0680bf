import { get, getBatch, path } from "./api.js";
import { h } from "./dom.js";
import { day, duration, moment, nodeName, number, timeOfDay, visible } from "./format.js";
import { jsonBlock } from "./json.js";
import { isTrouble, troubleEntry, troublesOf } from "./troubles.js";
import {
  badge,
  card,
  choices,
  empty,
  facts,
  heading,
  jobLink,
  listTitle,
  noMatch,
  pager,
  poolLink,
  progressBar,
  progresses,
  searchBox,
  table,
  taskLink,
  totalOf,
} from "./widgets.js";

/**
 * @import {Job, Page, Task} from "./api.js"
 * @import {View} from "./app.js"
 */

const rowsPerPage = 25;

export const noJobs = () =>
  empty(
    "jobs",
    "No jobs yet",
    "Add one with any Batch client, and its tasks appear here as they run.",
  );

/** What holds the job up, or else its state. @param {Job} job */
function jobBadge({ why, state }) {
  const text = why.outlook === "fine" ? badge(state) : badge(why.outlook, why.code);
  return h("span", { title: why.cause }, text);
}

/** @param {Job[]} jobs @param {string} now @param {boolean} inFull */
export function jobTable(jobs, now, inFull) {
  /** @type {Parameters<typeof table<Job>>[2]} */
  const details = [
    ["Pool", "minor id", (job) => poolLink(job.pool)],
    ["Priority", "minor figure", (job) => job.priority],
    ["Created", "minor figure", (job) => moment(job.created, now)],
  ];
  return table(
    jobs,
    (job) => job.id,
    [
      ["Job", "id", (job) => jobLink(job.id)],
      ...(inFull ? details : []),
      ["Tasks", "wide", (job) => progressBar(job.tasks)],
      ["State", "state", jobBadge],
    ],
    () => "job",
  );
}

/** @type {View} */
export async function jobsView(route, { now }) {
  const { search, skip } = route.parameters;
  /** @type {Page<Job>} */
  const jobs = await get("jobs", { search, skip, top: rowsPerPage });
  return () => [
    heading([], "Jobs"),
    card(
      listTitle(route, jobs, "job"),
      searchBox("Search jobs"),
      jobs.total ? jobTable(jobs.value, now, true) : search ? noMatch() : noJobs(),
      pager(route, jobs, rowsPerPage),
    ),
  ];
}

/** @param {Job} job @param {Task[]} tasks @param {string} now */
function taskTable(job, tasks, now) {
  return table(tasks, (task) => task.id, [
    ["Task", "id", (task) => taskLink(job.id, task.id)],
    ["State", "", (task) => badge(task.progress)],
    ["Command", "minor wide clipped", (task) => h("code", {}, visible(task.commandLine))],
    ["Node", "minor", (task) => task.node && h("code", {}, nodeName(task.node))],
    ["Retries", "minor figure", (task) => task.retries || ""],
    ["Requeues", "minor figure", (task) => task.requeues || ""],
    ["Exit", "minor figure", (task) => task.exitCode],
    ["Time", "figure", (task) => task.start && duration(task.start, task.end ?? now)],
  ]);
}

/** @type {View} */
export async function jobView(route, { now }) {
  const id = route.segments[1];
  const { search, skip, only } = route.parameters;
  const [job, tasks, reasons, { record, json }] = await Promise.all([
    /** @type {Promise<Job>} */ (get(path`jobs/${id}`)),
    /** @type {Promise<Page<Task>>} */ (
      get(path`jobs/${id}/tasks`, { search, skip, only, top: rowsPerPage })
    ),
    troublesOf({ job: id }),
    getBatch(path`jobs/${id}`),
  ]);
  const troubles = reasons.filter(isTrouble);
  /** @type {[string, string][]} */
  const filters = progresses.map((progress) => [
    progress,
    progress[0].toUpperCase() + progress.slice(1),
  ]);
  return () => [
    heading([h("a", { href: "#/jobs" }, "Jobs")], job.id, badge(job.state)),
    facts({
      Name: record.displayName && visible(record.displayName),
      Pool: poolLink(job.pool),
      Priority: job.priority,
      Created: `${day(job.created)} ${timeOfDay(job.created)}`,
      Done: `${number(job.tasks.succeeded + job.tasks.failed)} of ${number(totalOf(job.tasks))}`,
    }),
    h(
      "section.card",
      { "aria-label": "Progress" },
      h("div.padded.tall", {}, progressBar(job.tasks)),
      troubles.map((trouble) => troubleEntry(trouble)),
    ),
    card(
      listTitle(route, tasks, "task"),
      [
        choices(route, "only", "Show only", [["", "All"], ...filters]),
        searchBox("Search ids and commands"),
      ],
      tasks.total
        ? taskTable(job, tasks.value, now)
        : totalOf(job.tasks)
          ? noMatch()
          : empty("jobs", "No tasks yet", "They appear here as a client adds them."),
      pager(route, tasks, rowsPerPage),
    ),
    h("details.card", {}, h("summary", {}, "The job's JSON"), jsonBlock(json)),
  ];
}
