// The top bar and the banners.

import { showNamespace } from "./feed.js";
import { h, patch } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { href } from "./lib/route.js";
import { moment, sentence, time } from "./lib/words.js";
import { decisions } from "./model.js";
import { notice } from "./parts.js";
import { showShortcuts } from "./shortcuts.js";
import { isStale, link, outage, topics } from "./store.js";
import { switchTheme } from "./theme.js";

const tabs = [
  { view: "workloads", label: "Workloads", shape: "grid" },
  { view: "clusters", label: "Clusters", shape: "servers" },
  { view: "approvals", label: "Approvals", shape: "shield" },
  { view: "search", label: "Search", shape: "search" },
];

const outages = {
  Stopped: "The dashboard has stopped.",
  Unreachable: "The hub cannot be reached.",
  Unauthorized: "The hub no longer accepts your credentials.",
};

export function drawShell(view) {
  const locked = link.trouble?.reason === "Refused";
  document.body.classList.toggle("stale", !locked && isStale());
  patch(document.getElementById("top"),
    h("div.brand", h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Atoll"),
    !locked && [h("nav", { "aria-label": "Views" }, tabs.map((tab) => tabLink(tab, view))), session()]);
  patch(document.getElementById("banners"), !locked && [outageBanner(), pausedBanner()]);
}

function tabLink({ view, label, shape }, current) {
  const waiting = view === "approvals" && decisions();
  return h("a", { href: href(view), "aria-current": view.startsWith(current) && "page" },
    icon(shape), label, waiting > 0 && h("span.tally.ask", waiting));
}

function session() {
  const { user, server, namespace } = link.viewer ?? {};
  return h("div.session",
    namespace && h("label.field", { "data-key": namespace }, "Namespace",
      h("input", { value: namespace, spellcheck: "false", onchange: (event) => showNamespace(event.target.value.trim() || namespace) })),
    h("span.who", user && [h("b", user), ` at ${server}`]),
    liveness(),
    h("button", { "aria-label": "Keyboard shortcuts", title: "Keyboard shortcuts", onclick: showShortcuts }, icon("keys")),
    h("button", { "aria-label": "Switch theme", title: "Switch theme", onclick: switchTheme }, icon("theme")));
}

function liveness() {
  if (outage()) return h("span.badge.bad", { id: "liveness" }, icon("unseen"), "Not live");
  if (Object.values(topics).every((topic) => topic.current || topic.forbidden)) return h("span.badge.good", { id: "liveness" }, icon("check"), "Live");
  return h("span.badge.none", { id: "liveness" }, icon("cycle"), "Connecting");
}

function outageBanner() {
  const trouble = outage();
  return trouble && notice("bad", "unseen",
    h("b", outages[trouble.reason] ?? "The hub cannot answer."),
    link.freshAt && ` What you see is from about ${time(link.freshAt)}.`,
    trouble.reason === "Stopped" ? [" Run ", h("code", "atoll dashboard"), " again."] : [" Trying again. ", h("span.muted", sentence(trouble.message))]);
}

function pausedBanner() {
  const { paused, backedUp } = topics.hub.get() ?? {};
  return paused && notice("warn", "pause",
    h("b", "The hub is paused, and writes nothing to its members."),
    backedUp && ` It was restored from a backup of ${moment(backedUp)}.`,
    " ", h("code", "atoll resume"), " shows what would change, and lets it act.");
}
