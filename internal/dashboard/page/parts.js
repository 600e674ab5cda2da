// Pieces that several views share.

import { h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { href, refine, route } from "./lib/route.js";
import { number, sentence } from "./lib/words.js";
import { isStale, outage } from "./store.js";

export function empty(shape, heading, ...text) {
  return h("div.empty", icon(shape), h("h2", heading), h("p", text));
}

export function notice(tone, shape, ...content) {
  return h(`div.notice.${tone}`, icon(shape), h("div", content));
}

// failure stands in for something that could not be read.
export function failure(trouble, what) {
  return trouble.reason === "Forbidden"
    ? empty("lock", `You may not see ${what}`, sentence(trouble.message))
    : empty("alert", `Cannot read ${what}`, sentence(trouble.message));
}

// missing stands in for a topic that cannot be shown, and is null for one that can.
export function missing(topic, what) {
  if (topic.loaded && !topic.forbidden) return null;
  const trouble = topic.trouble ?? outage();
  return trouble ? failure(trouble, what) : empty("cycle", `Reading ${what}…`);
}

// field is a text box that is kept in the address.
export function field(name, label, placeholder = label) {
  return h("label.field", icon("search"),
    h("input", {
      type: "search", name, placeholder, "aria-label": label, value: route().params[name] ?? "", autocomplete: "off", spellcheck: "false",
      oninput: (event) => refine({ [name]: event.target.value }),
    }));
}

// action is a button that changes the fleet, and so does nothing while the page may be out of date.
export function action(shape, label, onclick, primary) {
  return h(primary ? "button.primary" : "button",
    { "data-key": label, "aria-disabled": isStale() && "true", onclick: () => isStale() || onclick() }, icon(shape), label);
}

export function card(heading, aside, ...content) {
  return h("section.card", { "data-key": heading }, h("header", h("h2", heading), aside), content);
}

const mostChips = 8;

// chips shows the first few of many things, and the others on request.
export function chips(things, chip) {
  const rest = things.slice(mostChips);
  return h("div.chips", things.slice(0, mostChips).map(chip),
    rest.length > 0 && h("details", h("summary", `${number(rest.length)} more`), h("div.chips", rest.map(chip))));
}

// clusterChips puts first the cluster that the address singles out.
export function clusterChips(names) {
  const { cluster } = route().params;
  const ordered = names.includes(cluster) ? [cluster, ...names.filter((name) => name !== cluster)] : names;
  return chips(ordered, (name) => h(name === cluster ? "span.chip.chosen" : "span.chip", name));
}

export function workloadLink(source, ...content) {
  return h("a", { href: href("workload", source) }, content);
}
