// The fleet at a glance, over a grid of workloads by clusters.

import { h, patch } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { href, refine, route } from "../lib/route.js";
import { windowed } from "../lib/windowed.js";
import { matcher, number } from "../lib/words.js";
import { clusterNames, clusterText, workloads } from "../model.js";
import { empty, field, missing } from "../parts.js";
import { copyStates } from "../states.js";
import { derived, link, topics } from "../store.js";
import { columnsFor, copyText, headCells, rowCells } from "./matrix.js";
import { shows, tiles } from "./tiles.js";

export function workloadsView() {
  const overview = h("div.tiles");
  const summary = h("span.summary");
  const instead = h("div.empty");
  const readout = h("div.clip", { "aria-hidden": "true" });
  const grid = windowed("matrix", "Workloads by cluster", 48);
  const picker = h("select", { "aria-label": "Show", onchange: () => refine({ show: picker.value }) },
    h("option", { value: "" }, "Any state"), Object.entries(shows).map(([value, { label }]) => h("option", { value }, label)));
  const element = h("div.filling", overview,
    h("div.toolbar", h("h1", "Workloads"), summary,
      field("filter", "Filter workloads", "Name, kind or namespace"), field("clusters", "Filter clusters", "Cluster name or label"), picker),
    h("div.card.filling", grid.element, instead,
      h("div.legend", Object.entries(copyStates).map(([state, { tone, icon: shape }]) => h(`span.${tone}`, icon(shape), state)), readout)));

  const selection = derived(() => [workloads(), clusterNames(), location.hash], (all, names) => select(all, names, route().params));
  const layout = derived(() => [selection().names.join(), element.clientWidth], () => columnsFor(selection().names, room()));
  // The fixed column, the margins and a scroll bar take the rest.
  const room = () => element.clientWidth - 534;

  function draw({ show = "" }) {
    const { items } = selection();
    const columns = layout();
    const where = link.viewer?.namespace ? `the workloads in ${link.viewer.namespace}` : "the workloads";
    const absence = missing(topics.workloads, where) ?? (items.length ? null : nothing());
    picker.value = show;
    patch(overview, tiles());
    patch(summary, !absence && (items.length < workloads().length ? `${number(items.length)} of ${number(workloads().length)}` : number(items.length)));
    patch(instead, absence);
    instead.hidden = !absence;
    grid.element.hidden = Boolean(absence);
    grid.element.classList.toggle("dense", columns.dense);
    grid.element.setAttribute("aria-colcount", columns.names.length + 1);
    grid.show({
      items, columns, key: (workload) => workload.key,
      head: (span) => headCells(columns, span),
      row: (workload, span) => rowCells(workload, columns, span),
      open: ({ source }, column) => (location.hash = href("workload", { ...source, cluster: columns.names[column] })),
      moved: (workload, column) => patch(readout, workload && column >= 0 && copyText(workload, columns.names[column])),
    });
  }
  return { title: "Workloads", element, draw };
}

// select narrows rows and columns together, so that a sparse grid closes up around what was asked for.
function select(all, allNames, { filter, clusters, show }) {
  const matches = matcher(filter);
  let items = all.filter((workload) => matches(workload.text) && (shows[show]?.has?.(workload) ?? true));
  let names = allNames;
  if (clusters) {
    const fits = matcher(clusters);
    names = allNames.includes(clusters) ? [clusters] : allNames.filter((name) => fits(clusterText(name)));
    const chosen = new Set(names);
    items = items.filter(({ copies }) => copies.some((group) => group.clusters.some((name) => chosen.has(name))));
  }
  if (filter || show) {
    const used = new Set();
    for (const { copies } of items) for (const group of copies) for (const name of group.clusters) used.add(name);
    names = names.filter((name) => used.has(name));
  }
  return { items, names };
}

function nothing() {
  return workloads().length
    ? empty("search", "No workload matches", h("a", { href: href("workloads") }, "Show them all"))
    : empty("grid", "Nothing is placed yet", "Apply an object and a policy that selects it, and it will appear here.");
}
