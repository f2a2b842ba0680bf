import { Refusal, get, getBatch, getBatchFile, orRefusal, path } from "./api.js";
import { hrefWith } from "./app.js";
import { h } from "./dom.js";
import { counted, duration, moment, nodeName, number, visible } from "./format.js";
import { jsonBlock } from "./json.js";
import { nodeLink } from "./node.js";
import { followOutput, mostShown, outputPanel } from "./output.js";
import { troubleEntry, troublesOf } from "./troubles.js";
import {
  badge,
  card,
  choices,
  empty,
  facts,
  heading,
  jobLink,
  table,
  textBlock,
} from "./widgets.js";

/**
 * @import {Task} from "./api.js"
 * @import {View} from "./app.js"
 * @import {Child} from "./dom.js"
 * @typedef {{name: string, url: string, isDirectory: boolean,
 *   properties: {contentLength: string, lastModified: string}}} File
 */

const naturalOrder = new Intl.Collator("en", { numeric: true });

/** The file's start, or why it cannot be shown. @param {string} task @param {File} file */
async function fileContent(task, { name, url, properties }) {
  // A Windows node's names have backslashes too, but its URLs do not.
  if (/%5C/i.test(url))
    return h(
      "p.padded.quiet",
      {},
      "The Batch API reads a backslash as a slash, so it cannot fetch this file.",
    );
  const size = Number(properties.contentLength);
  const text = size
    ? await orRefusal(getBatchFile(`${task}/${path`files/${name}`}`, mostShown))
    : "";
  if (text instanceof Refusal) return h("p.padded.quiet", {}, text.message);
  // A secret that the cut falls in is not recognised, so the end is left out.
  const shown = size > mostShown ? text.slice(0, -2048) : text;
  return textBlock(
    "File",
    text.includes("\0") ? `Binary, ${counted(size, "byte")}` : visible(shown) || "(empty)",
  );
}

/** @param {string} task @param {File} file */
async function filePreview(task, file) {
  const isCut = Number(file.properties.contentLength) > mostShown;
  return h(
    "div.preview",
    { key: file.name, "data-reveal": true },
    h("h3", {}, visible(file.name), isCut && h("span.quiet", {}, " (its start)")),
    await fileContent(task, file),
  );
}

/** @param {string} task @param {string | undefined} chosen @param {string} now
 * @returns {Promise<Child>} */
async function filesPanel(task, chosen, now) {
  /** @type {{record: {value: File[], "odata.nextLink"?: string}}} */
  const { record: listing } = await getBatch(`${task}/files`, {
    recursive: "true",
    maxresults: 200,
  });
  const files = listing.value
    .filter((file) => !file.isDirectory)
    .sort((a, b) => naturalOrder.compare(a.name, b.name));
  const file = files.find(({ name }) => name === chosen);
  return h(
    "div",
    {},
    table(files, ({ name }) => name, [
      [
        "Name",
        "wide id",
        ({ name }) =>
          h(
            "a",
            {
              key: name,
              href: hrefWith({ file: name }),
              "aria-current": name === chosen && "true",
            },
            visible(name),
          ),
      ],
      ["Bytes", "figure", ({ properties }) => number(Number(properties.contentLength))],
      ["Changed", "minor figure", ({ properties }) => moment(properties.lastModified, now)],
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
  const source = `${task}/output`;
  const loadPanel = async () =>
    show === "files"
      ? filesPanel(task, file, now)
      : outputPanel(await followOutput(source), source);
  const [{ record, json }, { progress }, [reason], panel] = await Promise.all([
    getBatch(task),
    /** @type {Promise<Task>} */ (get(task)),
    troublesOf({ job, task: id }),
    show === "json" ? undefined : orRefusal(loadPanel()),
  ]);
  const { startTime, endTime, exitCode, retryCount, requeueCount } = record.executionInfo;
  const { poolId, nodeId } = record.nodeInfo ?? {};
  return () => [
    heading([h("a", { href: "#/jobs" }, "Jobs"), jobLink(job)], record.id, badge(progress)),
    facts({
      Name: record.displayName && visible(record.displayName),
      "State in the API": record.state,
      Node: nodeId && nodeLink(poolId, nodeId, `${poolId}/${nodeName(nodeId)}`),
      Started: startTime && moment(startTime, now),
      Time: startTime && duration(startTime, endTime ?? now),
      "Exit code": exitCode,
      Retries: retryCount,
      Requeues: requeueCount,
    }),
    h(
      "section.card",
      { "aria-label": "Command and explanation" },
      textBlock("Command line", visible(record.commandLine)),
      troubleEntry(reason, false),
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
        : (panel ?? jsonBlock(json)),
    ),
  ];
}
