// Numbers, times and names as people read them.

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (n) => numbers.format(n);

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const time = (when) => new Date(when).toLocaleTimeString();

export const moment = (when) => new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

export const title = ({ kind, namespace, name }) => `${kind} ${namespace ? namespace + "/" : ""}${name}`;

// keyOf identifies the object that a reference names.
export const keyOf = ({ group = "", kind, namespace = "", name }) => [namespace, name, kind, group].join(" ");

// matcher returns a test for lower-case text that has every word of a filter.
export function matcher(filter = "") {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}
