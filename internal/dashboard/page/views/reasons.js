// What atoll why says: the policies that were considered, and each cluster's reason.

import { h } from "../lib/dom.js";
import { count, number, sentence, title } from "../lib/words.js";
import { clusterChips } from "../parts.js";
import { badge } from "../states.js";

export function reasons({ summary, notes = [], policies = [], hiddenPolicies, clusters = [] }) {
  return [
    h("div.content", h("p", sentence(summary)), notes.map((note) => h("p.muted", sentence(note)))),
    h("ul.groups", { "aria-label": "Clusters" }, clusters.map(clusterReason)),
    h("ul.groups", { "aria-label": "Policies" }, policies.map(verdict),
      hiddenPolicies > 0 && h("li", badge("Hidden"), h("p.muted", `Policies that you may not read: ${number(hiddenPolicies)}`))),
  ];
}

function clusterReason({ clusters = [], count: all, chosen, field, detail, replicas, overrides = [], waiting }) {
  const unnamed = all - clusters.length;
  return h("li", badge(chosen ? "Chosen" : "Passed"),
    h("div",
      clusters.length > 0 && clusterChips(clusters),
      unnamed > 0 && h("p.muted", `${count(unnamed, "cluster")} that you may not list`),
      ground(detail, field),
      overrides.length > 0 && h("p.muted", `Overrides: ${overrides.join(", ")}`),
      waiting && h("p.muted", waiting)),
    h("span.muted", replicas != null && count(replicas, "replica") + (all > 1 ? " each" : "")));
}

function ground(detail, field) {
  return h("p", detail, " ", field && h("code", { title: "The field that decided" }, field));
}

function verdict({ policy, outcome, field, detail }) {
  return h("li", badge(outcome), h("div", h("h3", title(policy)), ground(detail, field)));
}
