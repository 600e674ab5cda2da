// All that waits for a person: the removal guard's holds, and rollouts.

import { post } from "../lib/api.js";
import { ask, attempt } from "../lib/dialog.js";
import { h, patch } from "../lib/dom.js";
import { count, moment, number, sentence, title } from "../lib/words.js";
import { holds, waitingRollouts } from "../model.js";
import { action, card, chips, clusterChips, empty, missing, workloadLink } from "../parts.js";
import { badge } from "../states.js";
import { topics } from "../store.js";
import { rolloutRow } from "./rollout.js";

const mostRollouts = 200;

export function approvalsView() {
  const element = h("div.reading");
  function draw() {
    patch(element,
      h("h1", "Approvals"),
      card("Held removals", null, missing(topics.holds, "the removal guard's holds") ?? holdList(holds())),
      card("Rollouts", null, missing(topics.workloads, "the rollouts") ?? rolloutList(waitingRollouts())));
  }
  return { title: "Approvals", element, draw };
}

function holdList(all) {
  if (!all.length) return empty("shield", "No removal is held", "When a change of labels or of a selector would take many objects off members, it waits here.");
  return h("ul.groups", all.map(holdRow));
}

function holdRow(hold) {
  const { metadata, objects, causes, clusters, sources } = hold;
  return h("li", { "data-key": metadata.name }, badge("Held"),
    h("div",
      h("h3", `${count(objects, "object")} would leave ${count(clusters.length, "cluster")}`),
      h("dl.facts",
        h("dt", "Because"), h("dd", causes.map((cause) => h("p", sentence(cause.message), causes.length > 1 && h("span.muted", ` ${count(cause.objects, "object")}`)))),
        h("dt", "From"), h("dd", clusterChips(clusters)),
        h("dt", "Objects"), h("dd", chips(sources, (source) => h("span.chip", workloadLink(source, title(source))))),
        h("dt", "Since"), h("dd", moment(metadata.creationTimestamp), h("span.muted", ` · ${metadata.name} · undoing the change clears it`)))),
    action("check", "Approve removal", () => approve(hold), true));
}

async function approve({ metadata: { name }, objects, clusters }) {
  const body = [h("p", "They will be taken off these clusters:"), clusterChips(clusters), h("p", "This cannot be undone from here.")];
  if (!(await ask(`Remove ${count(objects, "object")}?`, body, "Remove them"))) return;
  if (holds().some((now) => now.metadata.name === name && now.objects > objects)) {
    ask("The hold has grown", h("p", "Nothing was approved. Look at what it would remove now."));
  } else {
    attempt(post(`holds/${encodeURIComponent(name)}/approval`), "The removal is approved");
  }
}

function rolloutList(all) {
  if (!all.length) return empty("check", "No rollout waits for a person", "One that needs an approval, is paused or has halted is listed here.");
  return [
    h("ul.groups", all.slice(0, mostRollouts).map(rolloutRow)),
    all.length > mostRollouts && h("p.content.muted", `${number(all.length - mostRollouts)} more are listed as these are settled.`),
  ];
}
