// One workload: its rollout, where it runs, why there, and how it differs from cluster to cluster.

import { showNamespace } from "../feed.js";
import { get } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { href, route } from "../lib/route.js";
import { count, keyOf, number, sentence } from "../lib/words.js";
import { workloads } from "../model.js";
import { card, clusterChips, empty, failure, missing, notice } from "../parts.js";
import { Question } from "../question.js";
import { badge } from "../states.js";
import { link, topics } from "../store.js";
import { differences } from "./differences.js";
import { readiness } from "./matrix.js";
import { reasons } from "./reasons.js";
import { rolloutCard } from "./rollout.js";

export function workloadView(signal) {
  const { group, kind = "", namespace, name = "" } = route().params;
  const source = { group, kind, namespace, name };
  const key = keyOf(source);
  const why = new Question(signal, 10_000);
  why.ask("why", (signal) => get("why", source, signal));
  const rollout = rolloutCard(source, signal);
  const element = h("div.reading");
  let last;
  let turned = false;

  function draw() {
    // A link into another namespace turns a page that shows only one.
    if (link.viewer && !turned && namespace && link.viewer.namespace && link.viewer.namespace !== namespace) showNamespace(namespace);
    turned ||= Boolean(link.viewer);
    const workload = workloads().find((other) => other.key === key);
    if (workload !== last) why.again();
    last = workload;
    const explained = (show) => (why.answer ? show(why.answer) : why.trouble ? failure(why.trouble, "this object") : empty("cycle", "Asking the hub…"));
    patch(element,
      heading(source, workload),
      workload?.state === "Stuck" && workload.problem && notice("bad", "cross", sentence(workload.problem)),
      rollout(workload),
      h("div.halves", { "data-key": "halves" },
        h("div.stack",
          card("Placement", workload && h("span.muted", totals(workload)), missing(topics.workloads, "its placement") ?? placement(workload)),
          card("Why here", null, explained(reasons))),
        card("Differences from the template", null, explained(differences))));
  }
  return { title: name, element, draw };
}

function heading({ kind, namespace, name }, workload) {
  return h("header.heading", { "data-key": "heading" },
    h("a.back", { href: href("workloads") }, icon("back"), "Workloads"),
    h("div.actions", h("h1", name), workload && badge(workload.state)),
    h("p.muted", kind, namespace && ` in ${namespace}`, workload?.policy && ` · placed by ${workload.policy}`));
}

function totals({ clusters, replicas, ready }) {
  return count(clusters, "cluster") + (replicas ? ` · ${number(ready)} of ${count(replicas, "replica")} ready` : "");
}

function placement(workload) {
  if (!workload?.copies.length) return empty("dash", "No cluster has a copy");
  return h("ul.groups", workload.copies.map((group) =>
    h("li", badge(group.state),
      h("div", clusterChips(group.clusters), group.message && h("p.muted", group.message)),
      h("span.muted", readiness(group), group.replicas > 0 && group.clusters.length > 1 && " in each"))));
}
