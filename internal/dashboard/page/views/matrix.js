// The cells of the grid of workloads by clusters.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/route.js";
import { count, number } from "../lib/words.js";
import { badge, isWell, look } from "../states.js";
import { topics } from "../store.js";

// The least widths of a column that has counts, and words too.
const roomy = 76;
const wordy = 170;

// columnsFor shares the room among the clusters while each can have a count, and packs them after that.
export function columnsFor(names, room) {
  const width = Math.floor(Math.min(room / names.length, 320));
  return width >= roomy ? { names, width, dense: false } : { names, width: 30, dense: true };
}

export function headCells({ names }, { first, last, active }) {
  return [
    h("div.fixed", { role: "columnheader", "aria-colindex": 1 }, h("span", "Workload"), h("span.standing", "Healthy on")),
    names.slice(first, last).map((name, i) => {
      const { tone, icon: shape, word } = look(topics.clusters.get(name)?.state ?? "Ready");
      const usual = word === "Ready";
      return h(first + i === active ? "div.cell.current" : "div.cell",
        { role: "columnheader", "data-key": name, "aria-colindex": first + i + 2, style: `--at: ${first + i}`, title: usual ? name : `${name}: ${word}` },
        h(usual ? "span.heading" : `span.heading.${tone}`, !usual && icon(shape), h("span.clip", name)));
    }),
  ];
}

// rowCells leaves out the clusters that have no copy, but for the active one.
export function rowCells(workload, { names, width }, { first, last, active }) {
  const cells = [fixedCell(workload, active === -1)];
  for (let column = first; column < last; column++) {
    const group = workload.on(names[column]);
    if (!group && column !== active) continue;
    const said = copyText(workload, names[column]);
    cells.push(h("div.cell", {
      role: "gridcell", id: column === active && "active-cell", "data-key": names[column], "data-column": column,
      "aria-colindex": column + 2, "aria-label": said, title: said, style: `--at: ${column}`,
    }, group && mark(group, width)));
  }
  return cells;
}

export function copyText(workload, cluster) {
  const group = workload.on(cluster);
  if (!group) return `${workload.source.name} on ${cluster}: no copy`;
  const parts = [look(group.state).word, readiness(group), group.message];
  return `${workload.source.name} on ${cluster}: ${parts.filter(Boolean).join(", ")}`;
}

export function readiness({ state, replicas, ready = 0 }) {
  if (!replicas) return "";
  return state === "Unreachable" ? `${count(replicas, "replica")} sent` : `${number(ready)} of ${number(replicas)} ready`;
}

// mark says as much as there is room for: a shape, then a count, then a word.
function mark({ state, replicas, ready = 0 }, width) {
  const { tone, icon: shape, word } = look(state);
  return h(`span.mark.${tone}`, icon(shape),
    width >= wordy && h("span.word", word),
    width >= roomy && replicas > 0 && `${state === "Unreachable" ? "?" : ready}/${replicas}`);
}

function fixedCell({ source, state, copies, clusters, rolling, rollout }, active) {
  const size = (groups) => groups.reduce((sum, group) => sum + group.clusters.length, 0);
  const healthy = size(copies.filter((group) => isWell(group.state)));
  const byState = Map.groupBy(copies.toReversed(), (group) => group.state);
  return h("div.fixed", { role: "rowheader", id: active && "active-cell", "aria-colindex": 1 },
    h("div.identity",
      h("div",
        h("a.name", { href: href("workload", source), tabindex: -1, title: source.name }, source.name),
        h("small", source.kind, source.namespace && ` · ${source.namespace}`)),
      rolling && state !== "Stuck" ? badge(rollout.phase) : state === "Healthy" ? h("span.unseen", state) : badge(state)),
    h("div.standing",
      h("small", clusters ? `${number(healthy)} of ${number(clusters)}` : "none", h("span.unseen", " clusters healthy")),
      h("div.bar", Array.from(byState, ([state, groups]) => h(`span.${look(state).tone}`, { style: `flex: ${size(groups)} 0 3px` })))));
}
