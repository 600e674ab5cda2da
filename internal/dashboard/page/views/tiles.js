// The four figures above the grid. Each leads to what it counts.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/route.js";
import { number } from "../lib/words.js";
import { decisions, workloads } from "../model.js";
import { isWell } from "../states.js";
import { topics } from "../store.js";

// shows are the ways to narrow the grid by state.
export const shows = {
  unwell: { label: "Not healthy", has: ({ state }) => !isWell(state) && state !== "Absent" },
  rolling: { label: "Rolling out", has: ({ rolling }) => rolling },
};

export function tiles() {
  const clusters = topics.clusters.values();
  const ready = clusters.filter(({ state }) => state !== "NotReady" && state !== "Joining").length;
  const placed = workloads().filter(({ state }) => state !== "Absent");
  const healthy = placed.length - placed.filter(shows.unwell.has).length;
  const rolling = workloads().filter(shows.rolling.has).length;
  const waiting = decisions();
  return [
    tile(topics.clusters, "Clusters ready", ready, clusters.length, ready < clusters.length ? "bad" : "good", "servers", href("clusters")),
    tile(topics.workloads, "Workloads healthy", healthy, placed.length, healthy < placed.length ? "warn" : "good", "grid",
      href("workloads", { show: healthy < placed.length && "unwell" })),
    tile(topics.workloads, "Rolling out", rolling, null, rolling ? "busy" : "none", "cycle", href("workloads", { show: "rolling" })),
    tile(topics.workloads, "Waiting for a person", waiting, null, waiting ? "ask" : "none", "person", href("approvals")),
  ];
}

function tile(topic, label, part, whole, tone, shape, destination) {
  const known = topic.loaded && !topic.forbidden;
  return h(`a.tile.${known ? tone : "none"}`, { href: destination },
    h("span.label", label),
    h("span.figure", known ? [number(part), whole !== null && h("small", ` of ${number(whole)}`)] : ["–", topic.forbidden && h("small", " not allowed")]),
    icon(shape));
}
