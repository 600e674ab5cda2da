// The clusters, with their health and how full they are.

import { h, patch } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { windowed } from "../lib/windowed.js";
import { matcher, number } from "../lib/words.js";
import { clusterText, tallies } from "../model.js";
import { empty, field, missing } from "../parts.js";
import { badge, look } from "../states.js";
import { topics } from "../store.js";

const headings = ["Cluster", "Status", "Version", "Nodes", "CPU requested", "Memory requested", "Pods", "Healthy copies"];
const noColumns = { names: [], width: 1 };

export function clustersView() {
  const summary = h("span.summary");
  const instead = h("div.empty");
  const grid = windowed("roster", "Clusters", 58);
  const element = h("div.filling",
    h("div.toolbar", h("h1", "Clusters"), summary, field("filter", "Filter clusters", "Name, label or status")),
    h("div.card.filling", grid.element, instead));

  function draw({ filter }) {
    const all = topics.clusters.values();
    const matches = matcher(filter);
    const items = all
      .filter(({ name, state }) => matches(`${clusterText(name)} ${look(state).word.toLowerCase()}`))
      .map((cluster) => ({ ...cluster, tally: tallies().get(cluster.name) }))
      .sort((a, b) => (b.state === "NotReady") - (a.state === "NotReady") || (a.name < b.name ? -1 : 1));
    const absence = missing(topics.clusters, "the clusters") ?? (items.length ? null : nothing(all));
    patch(summary, all.length > 0 && (filter ? `${number(items.length)} of ${number(all.length)}` : number(all.length)));
    patch(instead, absence);
    instead.hidden = !absence;
    grid.element.hidden = Boolean(absence);
    grid.show({
      items, columns: noColumns, key: (cluster) => cluster.name, row,
      head: () => headings.map((heading) => h("div", { role: "columnheader" }, heading)),
      open: ({ name }) => (location.hash = href("workloads", { clusters: name })),
    });
  }
  return { title: "Clusters", element, draw };
}

function nothing(all) {
  return all.length ? empty("search", "No cluster matches") : empty("servers", "No cluster has joined", "Add one with ", h("code", "atoll join"), ".");
}

function row({ name, labels = {}, state, message, taints = [], version, mode, nodes, use = {}, tally }, { active }) {
  const cell = (...content) => h("div", { role: "gridcell" }, content);
  const described = Object.entries(labels).map(([key, value]) => `${key}=${value}`).join(" · ");
  const remark = message ?? taints.join(", ");
  return [
    h("div", { role: "rowheader", id: active !== null && "active-cell" },
      h("a.name", { href: href("workloads", { clusters: name }), tabindex: -1 }, name), h("small", { title: described }, described)),
    cell(badge(state), remark && h("small", { title: remark }, remark)),
    cell(h("span.clip", { title: version }, version ?? "–"), h("small", mode)),
    cell(nodes ? `${number(nodes.part)} of ${number(nodes.whole)}` : "–"),
    cell(meter(use.cpu, 1, "cores")),
    cell(meter(use.memory, 2 ** 30, "GiB")),
    cell(meter(use.pods, 1, "")),
    cell(tally ? badge(tally.healthy < tally.copies ? "Unhealthy" : "Healthy", `${number(tally.healthy)} of ${number(tally.copies)}`) : "–"),
  ];
}

function meter(share, scale, unit) {
  if (!share?.whole) return "–";
  const percent = Math.round((100 * share.part) / share.whole);
  const tone = percent >= 95 ? "bad" : percent >= 80 ? "warn" : "good";
  return h("div.meter",
    h("small", h("span.clip", `${number(share.part / scale)} of ${number(share.whole / scale)} ${unit}`), h("b", `${percent}%`)),
    h("div.bar", h(`span.${tone}`, { style: `width: ${Math.min(percent, 100)}%` })));
}
