// A search of the objects on every member, through the fleet view.

import { get } from "../lib/api.js";
import { h, patch } from "../lib/dom.js";
import { refine } from "../lib/route.js";
import { count, sentence, time } from "../lib/words.js";
import { empty, failure, field, notice } from "../parts.js";
import { Question } from "../question.js";
import { link } from "../store.js";

const nameOf = ({ plural, group }) => (group ? `${plural}.${group}` : plural);

export function searchView(signal) {
  const kinds = new Question(signal, 60_000);
  const findings = new Question(signal, 3_000);
  const picker = h("select", { "aria-label": "Kind", onchange: () => refine({ kind: picker.value }) });
  const summary = h("span.summary");
  const results = h("div.card.filling");
  const warnings = h("div.stack");
  const element = h("div.filling",
    h("div.toolbar", h("h1", "Search"), summary),
    h("div.toolbar", picker,
      field("words", "Words to find", "Name, status or node"),
      field("labels", "Label selector", "Labels, such as app=web"),
      field("namespace", "Namespace", link.viewer?.namespace || "Any namespace")),
    warnings, results);

  function draw({ kind = "pods", words, labels, namespace = link.viewer?.namespace }) {
    kinds.ask("kinds", (signal) => get("kinds", {}, signal));
    const chosen = kinds.answer?.find((other) => nameOf(other) === kind);
    patch(picker, kinds.answer?.map((other) => h("option", { value: nameOf(other) }, other.kind, other.group && ` (${other.group})`)));
    picker.value = kind;
    if (chosen) {
      const query = { group: chosen.group, version: chosen.version, plural: chosen.plural, words, labels, namespace: chosen.namespaced && namespace };
      findings.ask(JSON.stringify(query), (signal) => get("search", query, signal));
    }
    const found = chosen && findings.answer;
    patch(summary, found && tally(found, findings.answeredAt));
    patch(warnings, found?.warnings?.map((warning) => notice("warn", "alert", sentence(warning))));
    warnings.hidden = !warnings.firstChild;
    patch(results, found ? table(found) : without(chosen, kind));
  }

  function without(chosen, kind) {
    const trouble = kinds.trouble ?? (chosen && findings.trouble);
    if (trouble) return failure(trouble, `the members' ${kind}`);
    return kinds.answer && !chosen ? empty("search", `No member has ${kind}`, "Choose another kind.") : empty("cycle", "Searching the members…");
  }
  return { title: "Search", element, draw };
}

function tally({ matches, searched, more }, at) {
  const among = more ? `the first ${count(searched, "object")}; narrow the search to see others` : count(searched, "object");
  return `${matches.length} of ${among} · as of ${time(at)}`;
}

function table({ columns, matches }) {
  if (!matches.length) return empty("search", "Nothing matches", "Every word must be somewhere in an object's row of ", h("code", "kubectl get -o wide"), ".");
  const namespaced = matches.some((match) => match.namespace);
  return h("div.scroller", { tabindex: 0, role: "region", "aria-label": "Matches" },
    h("table",
      h("thead", h("tr", ["Name", "Cluster", namespaced && "Namespace", ...columns].filter(Boolean).map((name) => h("th", { scope: "col" }, name)))),
      h("tbody", matches.map(({ name, cluster, namespace, cells }) =>
        h("tr", h("td", name), h("td", h("span.chip", cluster)), namespaced && h("td.muted", namespace), cells.map((cell) => h("td", cell)))))));
}
