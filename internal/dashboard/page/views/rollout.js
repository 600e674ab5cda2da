// A staged rollout, and the buttons that steer it.

import { get, post } from "../lib/api.js";
import { ask, attempt } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, number, sentence, title } from "../lib/words.js";
import { action, card, clusterChips, failure, workloadLink } from "../parts.js";
import { Question } from "../question.js";
import { badge, look } from "../states.js";

// rolloutCard returns what draws a workload's rollout. The feed has all of it but the stages.
export function rolloutCard(source, signal) {
  const detail = new Question(signal, 5_000);
  let last;
  return (workload) => {
    const status = workload?.rollout;
    if (!status) return null;
    detail.ask("rollout", (signal) => get("rollout", source, signal));
    if (workload !== last) detail.again();
    last = workload;
    const stages = detail.answer?.status.stages ?? [];
    return card("Rollout", [badge(status.phase), h("span.muted", progress(status)), h("div.actions", buttons(source, status))],
      h("div.content",
        status.message && h("p", sentence(status.message)),
        stages.length > 0 && h("ol.stages", stages.map((stage) => stageBox(stage, stage.name === status.stage && status.phase !== "Complete"))),
        h("p.muted", "Revision ", h("code", status.revision),
          status.goodRevision && status.goodRevision !== status.revision && [" · last good ", h("code", status.goodRevision)],
          status.policy && ` · ${status.policy}`)),
      detail.trouble && detail.trouble.reason !== "NotFound" && failure(detail.trouble, "its stages"));
  };
}

export function rolloutRow({ key, source, rollout }) {
  return h("li", { "data-key": key }, badge(rollout.phase),
    h("div", h("h3", workloadLink(source, title(source))), h("p", sentence(rollout.message)), h("p.muted", progress(rollout))),
    h("div.actions", buttons(source, rollout)));
}

function progress({ updated, total }) {
  return total > 0 && `${number(updated)} of ${count(total, "cluster")} updated`;
}

function stageBox({ name, phase, requireApproval, clusters = [] }, current) {
  const groups = Map.groupBy(clusters, (cluster) => cluster.phase);
  return h(`li.${look(phase).tone}`, { "aria-current": current && "step" },
    h("div.actions", h("h3", name, requireApproval && h("small", " · by approval")), badge(phase)),
    Array.from(groups, ([state, members]) => [
      h("div.members", clusterChips(members.map((cluster) => cluster.name)), state !== phase && h("small", look(state).word)),
      members[0].message && h("small", members.length > 1 && `${members[0].name}: `, members[0].message),
    ]),
    !clusters.length && h("small", "No cluster"));
}

function buttons(source, { phase, revision, goodRevision, stage }) {
  if (phase === "Following") return [];
  const steer = (verb, seen, done) => attempt(post(`rollout/${verb}`, { ...source, ...seen }), done);
  const approve = async () => {
    const body = h("p", "Revision ", h("code", revision), ` of ${title(source)} will go to the clusters of this stage.`);
    if (await ask(`Start the stage ${stage}?`, body, "Approve")) steer("approval", { revision, stage }, `The stage ${stage} is approved`);
  };
  const undo = async () => {
    const body = h("p", "Every cluster goes back to revision ", h("code", goodRevision), ` until the next change. ${title(source)} stays as it is on the hub.`);
    if (await ask("Undo this rollout?", body, "Undo")) steer("undo", { revision }, "The rollout is undone");
  };
  const resume = async () => {
    const body = h("p", "Revision ", h("code", revision), ` of ${title(source)} was ${phase.toLowerCase()}. It will be tried again.`);
    if (phase === "Paused" || (await ask("Resume this rollout?", body, "Resume"))) steer("resume", { revision }, "The rollout goes on");
  };
  const stopped = ["Paused", "Halted", "Undone"].includes(phase);
  return [
    goodRevision && goodRevision !== revision && phase !== "Undone" && action("undo", "Undo", undo),
    stopped ? action("play", "Resume", resume) : action("pause", "Pause", () => steer("pause", {}, "The rollout is paused")),
    phase === "AwaitingApproval" && action("check", "Approve", approve, true),
  ];
}
