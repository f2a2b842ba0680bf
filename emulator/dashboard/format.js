// Values as text. Times are the emulator's, in UTC as in Batch's answers.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string | number} time */
export const timeOfDay = (time) => new Date(time).toISOString().slice(11, 19);

/** @param {string | number} time */
export const day = (time) => new Date(time).toISOString().slice(0, 10);

/** The time of day, with its date unless that is today's. @param {string | number} time
 * @param {string} now */
export const moment = (time, now) =>
  day(time) === day(now) ? timeOfDay(time) : `${day(time)} ${timeOfDay(time)}`;

/** Turns `in PT4M58S` into `in 4 min 58 s`. @param {string} text */
export function withPlainDurations(text) {
  const units = ["d", "h", "min", "s"];
  return text.replace(
    /\bin P(?=T?\d)(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?\b/g,
    (_, ...counts) => {
      const parts = units.map((unit, index) => counts[index] && `${counts[index]} ${unit}`);
      return `in ${parts.filter(Boolean).join(" ")}`;
    },
  );
}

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

/** Returns a function that leaves out the long start or end that all of `ids` have, so that a short
 * label shows the part in which they differ. @param {string[]} ids */
export function distinguisher(ids) {
  const [first = "", ...others] = new Set(ids);
  /** @param {(index: number) => number} place */
  const shared = (place) => {
    /** @param {number} index */
    const agreeAt = (index) => others.every((id) => id.at(place(index)) === first.at(place(index)));
    let length = 0;
    while (others.length > 0 && agreeAt(length)) ++length;
    const context = 3;
    return length > 3 * context ? length - context : 0;
  };
  const start = shared((index) => index);
  const sharedEnd = shared((index) => -1 - index);
  const end = ids.every((id) => id.length > start + sharedEnd) ? sharedEnd : 0;
  return (/** @type {string} */ id) =>
    `${start ? "…" : ""}${id.slice(start, id.length - end)}${end ? "…" : ""}`;
}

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
