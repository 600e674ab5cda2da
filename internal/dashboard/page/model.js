// The store's values in the shapes that the views want.

import { keyOf } from "./lib/words.js";
import { isWell } from "./states.js";
import { derived, topics } from "./store.js";

const described = new WeakMap();

// describe adds what is looked up often. A summary that has not changed keeps its description.
function describe(summary) {
  if (!described.has(summary)) {
    const { source, copies = [] } = summary;
    const sum = (of) => copies.reduce((total, group) => total + (of(group) ?? 0) * group.clusters.length, 0);
    let places;
    described.set(summary, {
      ...summary, copies,
      key: keyOf(source),
      text: `${source.kind} ${source.namespace ?? ""}/${source.name}`.toLowerCase(),
      rolling: !["Complete", "Following", undefined].includes(summary.rollout?.phase),
      clusters: sum(() => 1), replicas: sum((group) => group.replicas), ready: sum((group) => group.ready),
      // on returns the group of a cluster's copy, if it has one.
      on(cluster) {
        places ??= new Map(copies.flatMap((group) => group.clusters.map((name) => [name, group])));
        return places.get(cluster);
      },
    });
  }
  return described.get(summary);
}

const byKey = (a, b) => (a.key < b.key ? -1 : 1);

export const workloads = derived(
  () => [topics.workloads.version, topics.workloads.loaded, topics.clusterWide.version],
  () => (topics.workloads.loaded ? [...topics.workloads.values(), ...topics.clusterWide.values()].map(describe).sort(byKey) : []));

// tallies counts, for each cluster, its copies and the healthy ones among them.
export const tallies = derived(() => [workloads()], (all) => {
  const counts = new Map();
  for (const { copies } of all) {
    for (const { state, clusters } of copies) {
      for (const name of clusters) {
        const tally = counts.get(name) ?? counts.set(name, { copies: 0, healthy: 0 }).get(name);
        tally.copies++;
        if (isWell(state)) tally.healthy++;
      }
    }
  }
  return counts;
});

// clusterNames also has those that a tenant knows only from the copies in them.
export const clusterNames = derived(
  () => [topics.clusters.version, tallies()],
  () => Array.from(new Set([...topics.clusters.values().map((cluster) => cluster.name), ...tallies().keys()])).sort());

export function clusterText(name) {
  const labels = Object.entries(topics.clusters.get(name)?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return [name, ...labels].join(" ").toLowerCase();
}

export const holds = () => topics.holds.get() ?? [];

export const waitingRollouts = derived(
  () => [workloads()],
  (all) => all.filter(({ rollout }) => ["AwaitingApproval", "Halted", "Paused", "Undone"].includes(rollout?.phase)));

// decisions counts what waits for a person.
export const decisions = () => holds().length + waitingRollouts().length;
