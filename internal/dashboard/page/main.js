// Starts the page, and draws it again whenever the address or the store changes.

import { connect, follow } from "./feed.js";
import { signIn } from "./lib/api.js";
import { route } from "./lib/route.js";
import { drawShell } from "./shell.js";
import { listenForShortcuts } from "./shortcuts.js";
import { link } from "./store.js";
import { restoreTheme } from "./theme.js";
import { approvalsView } from "./views/approvals.js";
import { clustersView } from "./views/clusters.js";
import { lockedView } from "./views/locked.js";
import { searchView } from "./views/search.js";
import { workloadView } from "./views/workload.js";
import { workloadsView } from "./views/workloads.js";

// Each makes {title, element, draw(params)}, given a signal that ends with the view.
const views = { workloads: workloadsView, workload: workloadView, clusters: clustersView, approvals: approvalsView, search: searchView };

const main = document.getElementById("view");
let shown;
let due = false;
let typed = false;

function draw() {
  due = false;
  const { view, params } = route();
  const name = Object.hasOwn(views, view) ? view : "workloads";
  const make = link.trouble?.reason === "Refused" ? lockedView : views[name];
  const entering = shown?.make !== make || shown.left;
  if (entering) enter(make);
  drawShell(name);
  shown.draw(params);
  if (entering) main.focus();
  offerGrid();
}

// offerGrid gives the focus to the view's grid once someone uses the keyboard, unless it is somewhere else.
function offerGrid() {
  if (typed && document.activeElement === main) main.querySelector(".windowed:not([hidden])")?.focus({ preventScroll: true });
}

function enter(make) {
  shown?.ending.abort();
  const ending = new AbortController();
  shown = { make, ending, ...make(ending.signal) };
  document.title = `${shown.title} · Atoll`;
  main.replaceChildren(shown.element);
  main.scrollTop = 0;
}

function drawSoon() {
  if (!due) requestAnimationFrame(draw);
  due = true;
}

// takeToken keeps the token of a fresh link out of the address bar, and reports whether there was one.
async function takeToken() {
  const token = location.hash.match(/^#token=(\w+)/)?.[1];
  if (!token) return false;
  history.replaceState(null, "", "#/workloads");
  await signIn(token);
  return true;
}

restoreTheme();
await takeToken();
for (const event of ["changed", "refine", "resize"]) addEventListener(event, drawSoon);
addEventListener("hashchange", async () => {
  if (await takeToken()) connect();
  shown.left = true;
  draw();
});
addEventListener("keydown", (event) => {
  typed = true;
  if (!event.key.startsWith("Arrow") || document.activeElement !== main) return;
  offerGrid();
  if (document.activeElement !== main) event.preventDefault();
});
listenForShortcuts();
follow();
draw();
