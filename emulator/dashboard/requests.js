import { get, path } from "./api.js";
import { h } from "./dom.js";
import { counted, day, timeOfDay, visible } from "./format.js";
import {
  badge,
  card,
  choices,
  empty,
  facts,
  heading,
  jsonBlock,
  noMatch,
  pager,
  searchBox,
  table,
  textBlock,
} from "./widgets.js";

/**
 * @import {Page} from "./api.js"
 * @import {View} from "./app.js"
 * @typedef {{number: number, time: string, method: string, target: string, status: number,
 *   operation?: string, error?: string, body?: string}} Logged
 */

const requestsPerPage = 50;

/** @param {Logged} request */
const failed = ({ status }) => status === 0 || status >= 400;

/** @param {Logged} request */
const statusBadge = (request) =>
  badge(failed(request) ? "failed" : "succeeded", `${request.status || "dropped"}`);

/** @param {Logged} request */
const requestLine = ({ method, target }) => visible(`${method} ${target.split("?")[0]}`);

/** @type {View} */
export async function requestsView(route) {
  const { search, skip, only } = route.parameters;
  /** @type {Page<Logged>} */
  const requests = await get("requests/latest", { search, skip, only, top: requestsPerPage });
  return () => [
    heading([], "Requests"),
    card(
      `${counted(requests.total, "request")}, newest first`,
      [
        choices(route, "only", "Show only", [
          ["", "All"],
          ["errors", "Errors"],
        ]),
        searchBox(route, "Search requests"),
      ],
      requests.total === 0 &&
        (search || only
          ? noMatch()
          : empty(
              "requests",
              "No requests yet",
              "All that clients send appears here. This points a shell's clients at the emulator:",
              'eval "$(batchite env)"',
            )),
      requests.total > 0 &&
        table(
          requests.value,
          [
            ["Time", "minor quiet", (request) => timeOfDay(request.time)],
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

/** @param {string} body */
function bodyBlock(body) {
  return body === "(not JSON)" ? textBlock("Body", body) : jsonBlock(JSON.parse(body));
}

/** @type {View} */
export async function requestView(route) {
  /** @type {Logged} */
  const request = await get(path`requests/entry/${route.segments[1]}`);
  const body = request.body && bodyBlock(request.body.replace(/^\ufeff/, ""));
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
    body && card("Body", h("span.quiet", {}, "Passwords and keys are hidden"), body),
  ];
}
