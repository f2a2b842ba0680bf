// Lays JSON out from its text. Parsing it would round large numbers and drop repeated names.

import { h } from "./dom.js";
import { visible } from "./format.js";
import { textBlock } from "./widgets.js";

/** A string, an empty object or array, a sign, or a number or keyword. */
const token = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/** @param {string} json */
function indented(json) {
  let depth = 0;
  /** @param {number} change */
  const newLine = (change) => `\n${"  ".repeat((depth += change))}`;
  const parts = (json.match(token) ?? []).map((part) => {
    if (part === "{" || part === "[") return part + newLine(1);
    if (part === "}" || part === "]") return newLine(-1) + part;
    if (part === ",") return part + newLine(0);
    if (part === ":") return ": ";
    // Writing a string again turns escapes such as \u00e9 into letters.
    return part.startsWith('"') ? JSON.stringify(JSON.parse(part)) : part.replace(/\s/g, "");
  });
  return parts.join("");
}

/** @param {string} json Valid JSON. */
export function jsonBlock(json) {
  const parts = visible(indented(json)).split(/(?<=^ *)("[\w.@]+")(?=:)/m);
  return textBlock(
    "JSON",
    parts.map((part, index) => (index % 2 ? h("span.name", {}, part) : part)),
  );
}
