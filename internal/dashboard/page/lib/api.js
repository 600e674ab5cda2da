// Calls the process that serves this page.

// Trouble is a failed call. Its reason is the hub's, such as "Forbidden", or else "Unreachable" if the
// hub did not answer, "Stopped" if the dashboard did not, and "Refused" if the dashboard said no.
export class Trouble extends Error {
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }
}

export const stopped = new Trouble({ reason: "Stopped", message: "atoll dashboard does not answer" });

// signIn spends the token of a fresh link. A spent one leaves this browser the key that it has.
export async function signIn(token) {
  const response = await open("session", { method: "POST", secret: token }).catch(() => null);
  if (response) localStorage.setItem("key", (await response.json()).key);
}

export async function get(path, query, signal) {
  return (await open(path, { query, signal })).json();
}

export async function post(path, query) {
  return (await open(path, { method: "POST", query })).json();
}

// lines yields each line of an endless answer, decoded.
export async function* lines(path, query, signal) {
  const reader = (await open(path, { query, signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (;;) {
    const { value, done } = await reader.read();
    if (done) return;
    const [first, ...rest] = value.split("\n");
    partial += first;
    for (const start of rest) {
      yield JSON.parse(partial);
      partial = start;
    }
  }
}

async function open(path, { method, query = {}, signal, secret = localStorage.getItem("key") }) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(`api/${path}?${given}`, { method, signal, headers: { Authorization: `Bearer ${secret}` } }).catch(() => {
    throw stopped;
  });
  if (!response.ok) throw new Trouble(await response.json().catch(() => stopped));
  return response;
}
