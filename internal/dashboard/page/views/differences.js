// How the manifest that each cluster is sent differs from the template.

import { h } from "../lib/dom.js";
import { keyOf, sentence, title } from "../lib/words.js";
import { clusterChips, empty } from "../parts.js";

export function differences({ source, variants = [] }) {
  if (!variants.length) return empty("dash", "Nothing is sent to any cluster");
  return h("ul.variants", variants.map(({ object, clusters, diff, withheld }) =>
    h("li",
      keyOf(object) !== keyOf(source) && h("h3", title(object)),
      clusterChips(clusters),
      diff ? unified(diff) : h("p.muted", withheld ? sentence(withheld) : "The same as the template."))));
}

// unified keeps each line's sign, so that colour is not all that tells them apart.
function unified(diff) {
  const lines = diff.trimEnd().split("\n");
  const hunks = lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith("@@"))));
  const tags = { "+": "ins.good", "-": "del.bad", "@": "span.muted" };
  return h("pre.diff.scroller", { tabindex: 0, role: "region", "aria-label": "Diff from the template" },
    h("div", hunks.map((line) => h(tags[line[0]] ?? "span", line, "\n"))));
}
