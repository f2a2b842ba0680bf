// Values as text. Times are the emulator's, in UTC as in Batch's answers.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string | number} time */
export const timeOfDay = (time) => new Date(time).toISOString().slice(11, 19);

/** @param {string | number} time */
export const day = (time) => new Date(time).toISOString().slice(0, 10);

/** @param {string} from @param {string} to */
export function duration(from, to) {
  const milliseconds = Date.parse(to) - Date.parse(from);
  if (milliseconds < 1000) return `${Math.max(milliseconds, 0)} ms`;
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${number(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

/** Enough of `tvmps_` and its 64 digits to tell nodes apart. @param {string} id */
export const nodeName = (id) => id.slice(6, 12);

/** Spells out control characters and overrides of direction, which would hide or reorder text.
 * @param {string} text */
export function visible(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
      const code = character.charCodeAt(0).toString(16).padStart(2, "0");
      return code.length === 2 ? `\\x${code}` : `\\u${code}`;
    });
}
