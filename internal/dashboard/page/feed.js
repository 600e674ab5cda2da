// Keeps the store in step with the hub, and connects again whenever it must.

import { get, lines, stopped, Trouble } from "./lib/api.js";
import { changed, isStale, link, topics } from "./store.js";

// The feed sends a line every two seconds, if only an empty one.
const silenceLimit = 10_000;
const retryDelay = 2_000;
// A browser allows six connections to one server, so a hidden tab gives its own up.
const hiddenLimit = 15_000;

let connection;
let resting;

export function follow() {
  document.addEventListener("visibilitychange", () => {
    clearTimeout(resting);
    if (document.hidden) resting = setTimeout(disconnect, hiddenLimit);
    else if (!connection) connect();
  });
  if (!document.hidden) connect();
}

// showNamespace turns a page that shows one namespace to another.
export function showNamespace(namespace) {
  sessionStorage.setItem("namespace", namespace);
  topics.workloads.loaded = false;
  link.viewer = { ...link.viewer, namespace };
  connect();
}

export async function connect() {
  disconnect();
  const own = (connection = new AbortController());
  const trouble = await read(own.signal);
  if (connection !== own) return;
  disconnect();
  link.trouble = trouble;
  setTimeout(() => connection || document.hidden || connect(), retryDelay);
}

function disconnect() {
  connection?.abort();
  connection = null;
  Object.values(topics).forEach((topic) => topic.lose());
  changed();
}

// read returns why the feed has ended.
async function read(cancelled) {
  const silence = new AbortController();
  const signal = AbortSignal.any([cancelled, silence.signal]);
  let timer = setTimeout(() => silence.abort(), silenceLimit);
  try {
    const viewer = await get("viewer", {}, signal);
    viewer.namespace &&= sessionStorage.getItem("namespace") || viewer.namespace;
    link.viewer = viewer;
    for await (const frame of lines("feed", { namespace: viewer.namespace }, signal)) {
      if (cancelled.aborted) break;
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), silenceLimit);
      take(frame);
    }
  } catch (error) {
    if (error instanceof Trouble) return error;
  } finally {
    clearTimeout(timer);
  }
  return stopped;
}

function take({ changes = {}, sight = {} }) {
  for (const [name, values] of Object.entries(changes)) topics[name].change(values);
  for (const [name, trouble] of Object.entries(sight)) topics[name].see(trouble);
  link.trouble = null;
  if (!isStale()) link.freshAt = Date.now();
  if (Object.keys({ ...changes, ...sight }).length) changed();
}
