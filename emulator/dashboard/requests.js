import { get, path } from "./api.js";
import { h } from "./dom.js";
import { counted, day, moment, timeOfDay, visible } from "./format.js";
import { jsonBlock } from "./json.js";
import {
  badge,
  card,
  choices,
  empty,
  facts,
  heading,
  listTitle,
  noMatch,
  pager,
  searchBox,
  table,
  textBlock,
} from "./widgets.js";

/**
 * @import {Page} from "./api.js"
 * @import {View} from "./app.js"
 * @typedef {{number: number, time: string, method: string, target: string, status: string,
 *   operation?: string, error?: string, body?: string, malformed?: boolean,
 *   hiddenBytes?: number}} Logged
 */

const requestsPerPage = 50;

/** @param {Logged} request */
const failed = ({ error }) => error !== undefined;

/** @param {Logged} request */
const statusBadge = (request) => badge(failed(request) ? "failed" : "succeeded", request.status);

/** @param {Logged} request */
const requestLine = ({ method, target }) => visible(`${method} ${target.split("?")[0]}`);

/** @type {View} */
export async function requestsView(route, { now }) {
  const { search, skip, only } = route.parameters;
  /** @type {Page<Logged> & {missed: number}} */
  const requests = await get("requests/latest", { search, skip, only, top: requestsPerPage });
  return () => [
    heading([], "Requests"),
    card(
      `${listTitle(route, requests, "request")}, newest first`,
      [
        choices(route, "only", "Show only", [
          ["", "All"],
          ["errors", "Errors"],
        ]),
        searchBox("Search requests"),
      ],
      requests.missed > 0 &&
        h(
          "p.padded.quiet",
          {},
          `The log is full, and has lost its oldest ${counted(requests.missed, "request")}.`,
        ),
      requests.total === 0 &&
        (search || only
          ? noMatch()
          : empty(
              "requests",
              "No requests yet",
              "Each request of a client appears here. To point the clients in a shell at this emulator:",
              'eval "$(batchite env)"',
            )),
      requests.total > 0 &&
        table(
          requests.value,
          (request) => request.number,
          [
            ["Time", "minor quiet", (request) => moment(request.time, now)],
            ["Status", "", statusBadge],
            [
              "Request",
              "wide clipped",
              (request) => [
                h(
                  "a",
                  { href: path`#/requests/${request.number}` },
                  h("code", {}, requestLine(request)),
                ),
                failed(request) && h("p.reason", {}, visible(request.error ?? "")),
              ],
            ],
            ["Operation", "minor quiet", (request) => request.operation],
          ],
          (request) => (failed(request) ? "error" : undefined),
        ),
      pager(route, requests, requestsPerPage),
    ),
  ];
}

/** @param {Logged} request */
function bodyCard({ body, malformed, hiddenBytes }) {
  if (body === undefined) return undefined;
  if (!malformed)
    return card("Body", h("span.quiet", {}, "Passwords and keys are hidden"), jsonBlock(body));
  const rest = `The other ${counted(hiddenBytes ?? 0, "byte")} may hold a secret, and are hidden.`;
  return card(
    "Body",
    badge("failed", "not valid JSON"),
    textBlock("Body", visible(body)),
    Boolean(hiddenBytes) && h("p.padded.quiet", {}, rest),
  );
}

/** @type {View} */
export async function requestView(route) {
  /** @type {Logged} */
  const request = await get(path`requests/entry/${route.segments[1]}`);
  const body = bodyCard(request);
  return () => [
    heading(
      [h("a", { href: "#/requests" }, "Requests")],
      `Request ${request.number}`,
      statusBadge(request),
    ),
    facts({
      Time: `${day(request.time)} ${timeOfDay(request.time)}`,
      Operation: request.operation,
    }),
    h(
      "section.card",
      { "aria-label": "Request" },
      textBlock("Request line", visible(`${request.method} ${request.target}`)),
      request.error && h("div.why.bad", {}, h("p", {}, visible(request.error))),
    ),
    body,
  ];
}
