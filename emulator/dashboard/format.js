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

/** A label for each id, without the long stretches that it shares with others, so that a narrow
 * place shows where they differ. @param {string[]} ids */
export function shortLabels(ids) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  /** The ids in `alike` are equal before index `from`, and `start` is their label so far.
   * @param {string[]} alike @param {number} from @param {string} start */
  function labelAll(alike, from, start) {
    const [first] = alike;
    if (alike.length === 1) {
      labels.set(first, start + first.slice(from));
      return;
    }
    let to = from;
    while (alike.every((id) => id[to] === first[to])) ++to;
    const shared = first.slice(from, to);
    const kept = shared.length > 9 ? `…${shared.slice(-3)}` : shared;
    for (const [letter, group] of Map.groupBy(alike, (id) => id.charAt(to)))
      labelAll(group, to + 1, start + kept + letter);
  }
  if (ids.length > 0) labelAll([...new Set(ids)], 0, "");
  return labels;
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
