// Keys that work on every view. None of them changes the fleet.

import { ask } from "./lib/dialog.js";
import { h } from "./lib/dom.js";
import { href } from "./lib/route.js";

const destinations = { w: "workloads", c: "clusters", a: "approvals", s: "search" };

const help = [
  [["g", "w"], "Go to the workloads"],
  [["g", "c"], "Go to the clusters"],
  [["g", "a"], "Go to the approvals"],
  [["g", "s"], "Go to the search"],
  [["/"], "Filter or search"],
  [["←", "↑", "↓", "→"], "Move in a grid"],
  [["Home", "End"], "To the ends of a row, or with Ctrl of a column"],
  [["Enter"], "Open a row or a cell; from a filter, go to the results"],
  [["?"], "Show these keys"],
];

export function showShortcuts() {
  ask("Keyboard", h("dl", help.map(([keys, does]) => [h("dt.actions", keys.map((key) => h("kbd", key))), h("dd", does)])));
}

function focusFilter() {
  const input = document.querySelector("main input");
  input?.focus();
  input?.select();
}

export function listenForShortcuts() {
  let previous;
  addEventListener("keydown", (event) => {
    const going = previous === "g";
    previous = null;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target.matches("input, select")) {
      if (event.key === "Enter" && event.target.type === "search") document.querySelector(".windowed:not([hidden]), .scroller")?.focus();
      return;
    }
    previous = event.key;
    if (going && Object.hasOwn(destinations, event.key)) location.hash = href(destinations[event.key]);
    else if (event.key === "/") focusFilter();
    else if (event.key === "?") showShortcuts();
    else return;
    event.preventDefault();
  });
}
