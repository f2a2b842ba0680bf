// The emulator's control calls, and the shapes of their answers.

/**
 * @template T
 * @typedef {{value: T[], total: number}} Page
 */
/**
 * @typedef {"waiting" | "blocked" | "running" | "succeeded" | "failed"} Progress
 * @typedef {Record<Progress, number>} Counts
 * @typedef {{dedicated: number, lowPriority: number}} Tiers
 * @typedef {{used: number, limit?: number}} Usage
 *
 * @typedef {{code: string, outlook: "stuck" | "waiting" | "fine", cause: string, cure?: string,
 *   stderr?: string, pool?: string, job?: string, task?: string, tasks?: number}} Explanation
 * @typedef {{code: string, record: string, message: string, cure: string}} Notice
 * @typedef {{id: string, state: string, spot: boolean, usedSlots: number,
 *   tasks: {job: string, id: string}[]}} PoolNode
 * @typedef {{id: string, state: string, vmSize: string, coresPerNode: number, slotsPerNode: number,
 *   usedSlots: number, waitingTasks: number, autoScale: boolean, target: Tiers, current: Tiers,
 *   nodeStates: Record<string, number>, nodes: Page<PoolNode>, why: Explanation, formula?: string,
 *   nextEvaluation?: string, chosen?: PoolNode, chosenIndex?: number}} Pool
 * @typedef {{id: string, state: string, pool: string, priority: number, created: string,
 *   tasks: Counts, why: Explanation}} Job
 * @typedef {{dedicatedCores: Usage, lowPriorityCores: Usage, pools: Usage, activeJobs: Usage,
 *   families: (Usage & {name: string})[]}} Quota
 * @typedef {{id: string, progress: Progress, commandLine: string, start?: string, end?: string,
 *   exitCode?: number, retries: number, requeues: number, node?: string}} Task
 * @typedef {{epoch: string, now: string, nodes: number, tasks: Counts, quota: Quota,
 *   stopped?: string}} Totals The epoch changes with each start, reset or restore.
 * @typedef {{record: any, json: string}} Resource An answer of the Batch API, and its text.
 * @typedef {Record<string, string | number | undefined>} Parameters
 */

const tokenKey = "batchite-token";
const apiVersion = "2025-06-01";
/** After so many milliseconds a read is given up, since its connection may be dead. */
const readTimeout = 30_000;

export class NoAnswer extends Error {
  message = "The emulator is not answering.";
}

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Moves a link's token out of the address, which others may see on a shared screen. */
export function adoptToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  localStorage.setItem(tokenKey, token);
  history.replaceState(null, "", "#/");
}

/** A template tag that keeps each value one segment of a path.
 * @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(value)));
}

/** `?a=1`, without the parameters that are empty. @param {Parameters} parameters */
export function queryOf(parameters) {
  const given = Object.entries(parameters).filter(
    ([, value]) => value !== undefined && value !== "",
  );
  return given.length
    ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`
    : "";
}

/** @param {string} target @param {RequestInit} request @returns {Promise<string>} */
async function send(target, request) {
  const headers = { ...request.headers, Authorization: `Bearer ${localStorage.getItem(tokenKey)}` };
  const { ok, status, text } = await fetch(`/_batchite/${target}`, {
    ...request,
    cache: "no-store",
    headers,
    signal: request.method === "POST" ? undefined : AbortSignal.timeout(readTimeout),
  })
    .then(async (answer) => ({ ok: answer.ok, status: answer.status, text: await answer.text() }))
    .catch(() => Promise.reject(new NoAnswer()));
  if (ok) return text;
  // Only a proxy in front of the emulator would answer like this.
  if (!text.startsWith("{")) throw new NoAnswer();
  /** @type {{message: {value: string}, values?: {key: string, value: string}[]}} */
  const error = JSON.parse(text);
  const reason = error.values?.find(({ key }) => key === "Reason")?.value;
  throw new Refusal(status, reason ?? error.message.value.split("\n")[0]);
}

/** @param {string} target @param {Parameters} [parameters] */
export async function get(target, parameters = {}) {
  return JSON.parse(await send(target + queryOf(parameters), {}));
}

/** @param {string} target @param {object} [body] */
export async function post(target, body = {}) {
  return JSON.parse(await send(target, { method: "POST", body: JSON.stringify(body) }));
}

/** @param {string} target @param {Parameters} [parameters] @returns {Promise<Resource>} */
export async function getBatch(target, parameters = {}) {
  const query = queryOf({ ...parameters, "api-version": apiVersion });
  const json = await send(`batch/${target}${query}`, {});
  return { record: JSON.parse(json), json };
}

/** @param {string} target @param {number} bytes How much of its start to read; above 0. */
export function getBatchFile(target, bytes) {
  const headers = { "ocp-range": `bytes=0-${bytes - 1}` };
  return send(`batch/${target}?api-version=${apiVersion}`, { headers });
}

/** Returns a refusal instead of throwing it, so that the rest of the view can still be shown.
 * @template T @param {Promise<T>} call @returns {Promise<T | Refusal>} */
export function orRefusal(call) {
  return call.catch((error) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
}
