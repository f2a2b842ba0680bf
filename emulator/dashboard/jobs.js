import { get, getBatch, path, why } from "./api.js";
import { h } from "./dom.js";
import { counted, day, duration, nodeName, number, timeOfDay, visible } from "./format.js";
import {
  badge,
  card,
  choices,
  empty,
  explanation,
  facts,
  heading,
  jobLink,
  jsonBlock,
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
 * @import {Job, Page, Progress} from "./api.js"
 * @import {View} from "./app.js"
 * @typedef {{id: string, progress: Progress, commandLine: string, start?: string, end?: string,
 *   exitCode?: number, retries: number, requeues: number, node?: string}} Task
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

/** @param {Job[]} jobs @param {boolean} inFull */
export function jobTable(jobs, inFull) {
  /** @type {Parameters<typeof table<Job>>[1]} */
  const details = [
    ["Pool", "minor id", (job) => poolLink(job.pool)],
    ["Priority", "minor figure", (job) => job.priority],
    ["Created", "minor figure", (job) => timeOfDay(job.created)],
  ];
  return table(
    jobs,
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
export async function jobsView(route) {
  const { search, skip } = route.parameters;
  /** @type {Page<Job>} */
  const jobs = await get("jobs", { search, skip, top: rowsPerPage });
  return () => [
    heading([], "Jobs"),
    card(
      counted(jobs.total, "job"),
      searchBox(route, "Search jobs"),
      jobs.total ? jobTable(jobs.value, true) : search ? noMatch() : noJobs(),
      pager(route, jobs, rowsPerPage),
    ),
  ];
}

/** @param {Job} job @param {Task[]} tasks @param {string} now */
function taskTable(job, tasks, now) {
  return table(tasks, [
    ["Task", "id", (task) => taskLink(job.id, task.id)],
    ["State", "", (task) => badge(task.progress)],
    ["Command", "minor wide clipped", (task) => h("code", {}, visible(task.commandLine))],
    ["Node", "minor", (task) => task.node && h("code", {}, nodeName(task.node))],
    ["Restarts", "minor figure", (task) => task.retries + task.requeues || ""],
    ["Exit", "minor figure", (task) => task.exitCode],
    ["Time", "figure", (task) => task.start && duration(task.start, task.end ?? now)],
  ]);
}

/** @type {View} */
export async function jobView(route, { now }) {
  const id = route.segments[1];
  const { search, skip, only } = route.parameters;
  const [job, tasks, reasons, record] = await Promise.all([
    /** @type {Promise<Job>} */ (get(path`jobs/${id}`)),
    /** @type {Promise<Page<Task>>} */ (
      get(path`jobs/${id}/tasks`, { search, skip, only, top: rowsPerPage })
    ),
    why({ job: id }),
    getBatch(path`jobs/${id}`),
  ]);
  const troubles = reasons.filter(({ outlook }) => outlook !== "fine");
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
      troubles.map((trouble) => explanation(trouble)),
    ),
    card(
      counted(tasks.total, "task"),
      [
        choices(route, "only", "Show only", [["", "All"], ...filters]),
        searchBox(route, "Search ids and commands"),
      ],
      tasks.total
        ? taskTable(job, tasks.value, now)
        : totalOf(job.tasks)
          ? noMatch()
          : empty("jobs", "No tasks yet", "They appear here as a client adds them."),
      pager(route, tasks, rowsPerPage),
    ),
    h("details.card", {}, h("summary", {}, "The job's JSON"), jsonBlock(record)),
  ];
}
