// How each state is shown. It has a word and a shape as well as a colour.

import { h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";

export const copyStates = {
  Healthy: { tone: "good", icon: "check" },
  Updating: { tone: "busy", icon: "cycle" },
  Behind: { tone: "calm", icon: "history" },
  Waiting: { tone: "calm", icon: "clock" },
  Leaving: { tone: "none", icon: "leave" },
  Held: { tone: "ask", icon: "lock" },
  Unhealthy: { tone: "warn", icon: "alert" },
  Unreachable: { tone: "bad", icon: "unseen" },
  Stuck: { tone: "bad", icon: "cross" },
};

// The others are those of clusters, of rollouts, and of what atoll why says.
const states = {
  ...copyStates,
  Absent: { tone: "none", icon: "dash", word: "Not placed" },

  Ready: { tone: "good", icon: "check" },
  NotReady: { tone: "bad", icon: "unseen", word: "Not ready" },
  Joining: { tone: "busy", icon: "cycle" },
  Cordoned: { tone: "warn", icon: "pause" },
  Draining: { tone: "warn", icon: "leave" },
  Unjoining: { tone: "none", icon: "leave" },

  Pending: { tone: "none", icon: "clock" },
  Progressing: { tone: "busy", icon: "cycle" },
  Soaking: { tone: "busy", icon: "clock" },
  AwaitingApproval: { tone: "ask", icon: "person", word: "To approve" },
  Paused: { tone: "calm", icon: "pause" },
  Halted: { tone: "bad", icon: "cross" },
  Failed: { tone: "bad", icon: "cross" },
  Undone: { tone: "warn", icon: "undo" },
  Complete: { tone: "good", icon: "check" },
  Following: { tone: "calm", icon: "history" },

  Chosen: { tone: "good", icon: "check" },
  Passed: { word: "Not chosen" },
  Claims: { tone: "busy", icon: "shield", word: "Claims it" },
  Missed: { word: "No match" },
  Hidden: { icon: "lock" },
};

// isWell reports whether a copy is healthy, at whatever revision.
export const isWell = (state) => state === "Healthy" || state === "Behind";

export function look(state) {
  return { tone: "none", icon: "dash", word: state, ...states[state] };
}

export function badge(state, text) {
  const { tone, icon: shape, word } = look(state);
  return h(`span.badge.${tone}`, icon(shape), text ?? word);
}
