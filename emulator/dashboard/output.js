// A command's stdout and stderr, live.

import { get } from "./api.js";
import { act } from "./app.js";
import { h } from "./dom.js";
import { visible } from "./format.js";
import { empty, icon } from "./widgets.js";

/**
 * @import {Parameters} from "./api.js"
 * @typedef {{text: string, from: number, next: number, more: boolean}} Stream
 * @typedef {{attempt: string, stdout: Stream, stderr: Stream}} Started
 * @typedef {Started | {attempt: undefined}} Output
 */

/** How many bytes are shown of a stream's end, or of a file's start. */
export const mostShown = 256 * 1024;
const streams = /** @type {const} */ (["stdout", "stderr"]);

/** What has been read of the task in view, so that each load brings only what is new.
 * @type {{source: string, output: Output} | undefined} */
let followed;

/** `known` with what has been written since. Undefined if the two do not join up, as when the task
 * has started again. @param {string} source @param {Started} known */
async function readOn(source, known) {
  /** @type {Output} */
  const output = await get(source, {
    attempt: known.attempt,
    stdout: known.stdout.next,
    stderr: known.stderr.next,
  });
  if (output.attempt !== known.attempt) return undefined;
  for (const name of streams) {
    if (output[name].more || output[name].from !== known[name].next) return undefined;
    const text = known[name].text + output[name].text;
    output[name].from = known[name].from + Math.max(text.length - mostShown, 0);
    output[name].text = text.slice(-mostShown);
  }
  return output;
}

/** @param {string} source @returns {Promise<Output>} */
export async function followOutput(source) {
  const known = followed?.source === source ? followed.output : undefined;
  const joined = known?.attempt === undefined ? undefined : await readOn(source, known);
  followed = { source, output: joined ?? (await get(source)) };
  return followed.output;
}

/** Reads a stream from its start, and has the browser save it.
 * @param {string} source @param {Parameters} parameters @param {"stdout" | "stderr"} name
 * @param {string} attempt */
async function saveStream(source, parameters, name, attempt) {
  const parts = [];
  const skipBoth = { stdout: Number.MAX_SAFE_INTEGER, stderr: Number.MAX_SAFE_INTEGER };
  for (let next = 0, more = true; more;) {
    /** @type {Output} */
    const output = await get(source, { ...parameters, ...skipBoth, [name]: next });
    if (output.attempt !== attempt) return "It has started again, so nothing was saved.";
    parts.push(output[name].text);
    ({ next, more } = output[name]);
  }
  const link = document.createElement("a");
  link.download = `${name}.txt`;
  link.href = URL.createObjectURL(new Blob(parts));
  link.click();
  URL.revokeObjectURL(link.href);
  return `${name}.txt is in your downloads.`;
}

/** @param {Output} output @param {string} source @param {Parameters} [parameters] */
export function outputPanel(output, source, parameters = {}) {
  if (output.attempt === undefined)
    return empty("clock", "No output", "It has not started, or is waiting to start again.");
  return h(
    "div.streams",
    { key: output.attempt },
    streams.map((name) => {
      const { text, from } = output[name];
      const save = () => act(() => saveStream(source, parameters, name, output.attempt));
      return h(
        "div",
        {},
        h(
          "div.row",
          {},
          h("h3", {}, `${name}.txt`, from > 0 && h("span.quiet", {}, " (its end)")),
          from > 0 && h("button.end", { onclick: save }, icon("leave"), "Save all of it"),
        ),
        h(
          "div.terminal",
          { tabindex: 0, role: "region", "aria-label": name },
          h("pre", {}, text ? visible(text) : h("span.quiet", {}, "(empty)")),
        ),
      );
    }),
  );
}
