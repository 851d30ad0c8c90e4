// Fits a function's name into a frame. Its short name comes from pk.names.short_names.

const MIN_ROOM = 3;
const ROOM_FOR_BOTH_ENDS = 10;
/** In a short name, this follows each qualifier that may be dropped. */
export const BREAK = "\u200b";

/**
 * Drops the arguments, then qualifiers from the left, then the middle or the end, until a name fits.
 * @param {string} name
 * @param {string | undefined} short empty if it is the same as the name
 * @param {number} room characters
 */
export function label(name, short, room) {
  if (room < MIN_ROOM) {
    return "";
  } else if (name.length <= room) {
    return name;
  }
  const parts = (short || name).split(BREAK);
  while (parts.length > 1 && parts.join("").length > room) {
    parts.shift();
  }
  const text = [...parts.join("")];
  if (text.length > room) {
    const head = room < ROOM_FOR_BOTH_ENDS ? room - 1 : (room - 1) >> 1;
    text.splice(head, text.length - room + 1, "…");
  }
  return text.join("");
}
