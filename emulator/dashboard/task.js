import { Refusal, get, getBatch, getBatchFile, orRefusal, path, queryOf, why } from "./api.js";
import { hrefWith } from "./app.js";
import { h } from "./dom.js";
import { counted, duration, nodeName, number, timeOfDay, visible } from "./format.js";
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
  table,
  textBlock,
} from "./widgets.js";

/**
 * @import {View} from "./app.js"
 * @import {Child} from "./dom.js"
 * @typedef {{text: string, from: number, next: number, more: boolean}} Stream
 * @typedef {{attempt: string, stdout: Stream, stderr: Stream} | {attempt: undefined}} Output
 * @typedef {{name: string, isDirectory: boolean,
 *   properties: {contentLength: string, lastModified: string}}} File
 */

/** Of a stream's end, or a file's start. */
const mostShown = 256 * 1024;
const streams = /** @type {const} */ (["stdout", "stderr"]);

/** What has been read of the task in view, so that each load brings only what is new.
 * @type {{task: string, output: Output} | undefined} */
let followed;

/** @param {string} task Its path. @returns {Promise<Output>} */
async function followOutput(task) {
  const known = followed?.task === task ? followed.output : undefined;
  /** @type {Output} */
  let output = { attempt: undefined };
  if (known?.attempt !== undefined) {
    output = await get(`${task}/output`, {
      attempt: known.attempt,
      stdout: known.stdout.next,
      stderr: known.stderr.next,
    });
  }
  if (
    known?.attempt !== undefined &&
    output.attempt === known.attempt &&
    !output.stdout.more &&
    !output.stderr.more
  ) {
    for (const name of streams) {
      const text = known[name].text + output[name].text;
      output[name].from = known[name].from + Math.max(text.length - mostShown, 0);
      output[name].text = text.slice(-mostShown);
    }
  } else {
    output = await get(`${task}/output`);
  }
  followed = { task, output };
  return output;
}

/** @param {string} task @returns {Promise<Child>} */
async function outputPanel(task) {
  const output = await followOutput(task);
  if (output.attempt === undefined)
    return empty("clock", "No output", "It appears here, live, once the task runs.");
  return h(
    "div.streams",
    {},
    streams.map((name) => {
      const { text, from } = output[name];
      return h(
        "div",
        {},
        h("h3", {}, `${name}.txt`, from > 0 && h("span.quiet", {}, " (its end)")),
        h(
          "div.terminal",
          { tabindex: 0, role: "region", "aria-label": name },
          h("pre", {}, text ? visible(text) : h("span.quiet", {}, "(empty)")),
        ),
      );
    }),
  );
}

/** @param {string} task @param {File} file */
async function filePreview(task, file) {
  const size = Number(file.properties.contentLength);
  const text = size ? await getBatchFile(`${task}/${path`files/${file.name}`}`, mostShown) : "";
  return h(
    "div.preview",
    {},
    h("h3", {}, visible(file.name), size > mostShown && h("span.quiet", {}, " (its start)")),
    textBlock(
      "File",
      text.includes("\0") ? `Binary, ${counted(size, "byte")}` : visible(text) || "(empty)",
    ),
  );
}

/** @param {string} task @param {string | undefined} chosen @returns {Promise<Child>} */
async function filesPanel(task, chosen) {
  /** @type {{value: File[], "odata.nextLink"?: string}} */
  const listing = await getBatch(`${task}/files`, { recursive: "true", maxresults: 200 });
  const files = listing.value.filter((file) => !file.isDirectory);
  const file = files.find(({ name }) => name === chosen);
  return h(
    "div",
    {},
    table(files, [
      [
        "Name",
        "wide id",
        ({ name }) =>
          h(
            "a",
            { href: hrefWith({ file: name }), "aria-current": name === chosen && "true" },
            visible(name),
          ),
      ],
      ["Bytes", "figure", ({ properties }) => number(Number(properties.contentLength))],
      ["Changed", "minor figure", ({ properties }) => timeOfDay(properties.lastModified)],
    ]),
    listing["odata.nextLink"] && h("p.padded.quiet", {}, "It has more files than these."),
    file && (await filePreview(task, file)),
  );
}

/** @type {View} */
export async function taskView(route, { now }) {
  const [, job, id] = route.segments;
  const task = path`jobs/${job}/tasks/${id}`;
  const { show = "output", file } = route.parameters;
  const [record, [reason], panel] = await Promise.all([
    getBatch(task),
    why({ job, task: id }),
    show === "json"
      ? undefined
      : orRefusal(show === "files" ? filesPanel(task, file) : outputPanel(task)),
  ]);
  const { startTime, endTime, exitCode, retryCount, requeueCount, result } = record.executionInfo;
  const { poolId, nodeId } = record.nodeInfo ?? {};
  const unfinished = record.state === "active" ? "waiting" : record.state;
  const state = result ? (result === "success" ? "succeeded" : "failed") : unfinished;
  return () => [
    heading([h("a", { href: "#/jobs" }, "Jobs"), jobLink(job)], record.id, badge(state)),
    facts({
      Name: record.displayName && visible(record.displayName),
      Node:
        nodeId &&
        h(
          "a",
          { href: path`#/pools/${poolId}` + queryOf({ node: nodeId }) },
          `${poolId}/${nodeName(nodeId)}`,
        ),
      Started: startTime && timeOfDay(startTime),
      Time: startTime && duration(startTime, endTime ?? now),
      "Exit code": exitCode,
      Retries: retryCount,
      Requeues: requeueCount,
    }),
    h(
      "section.card",
      { "aria-label": "Command and explanation" },
      textBlock("Command line", visible(record.commandLine)),
      explanation(reason, false),
    ),
    card(
      { files: "Files", json: "JSON" }[show] ?? "Output",
      choices(route, "show", "Show", [
        ["output", "Output"],
        ["files", "Files"],
        ["json", "JSON"],
      ]),
      panel instanceof Refusal
        ? empty("ring", "No files", panel.message)
        : (panel ?? jsonBlock(record)),
    ),
  ];
}
