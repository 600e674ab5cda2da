// Something that is asked of the hub rather than watched, and asked again for as long as a view shows it.

import { changed } from "./store.js";

// settling lets a burst of keystrokes or changes cost one call.
const settling = 200;

export class Question {
  answer = null;
  answeredAt = null;
  trouble = null;
  #subject;
  #call;
  #timer;
  #asking;
  #restUntil = 0;

  // The view's signal ends the asking, and period is the least time between two calls that nothing prompted.
  constructor(signal, period) {
    this.period = period;
    signal.addEventListener("abort", () => this.#stop());
  }

  // ask names what is wanted. The answer about another subject is dropped at once.
  ask(subject, call) {
    if (subject === this.#subject) return;
    const first = this.#subject === undefined;
    this.#stop();
    [this.#subject, this.#call, this.answer, this.trouble] = [subject, call, null, null];
    this.#schedule(first ? 0 : settling);
  }

  // again says that the answer may have changed.
  again() {
    const delay = Math.max(settling, this.#restUntil - Date.now());
    if (this.#asking) this.#asking.outdated = true;
    else if (Date.now() + delay < this.#timer.due) this.#schedule(delay);
  }

  #schedule(delay) {
    clearTimeout(this.#timer?.id);
    this.#timer = { due: Date.now() + delay, id: setTimeout(() => this.#run(), delay) };
  }

  #stop() {
    clearTimeout(this.#timer?.id);
    this.#asking?.abort();
    this.#asking = null;
  }

  async #run() {
    if (document.hidden) return this.#schedule(1000);
    const asking = (this.#asking = new AbortController());
    const began = Date.now();
    // A failure replaces the last answer, which could not be told from a fresh one.
    const [answer, trouble] = await this.#call(asking.signal).then((value) => [value, null], (error) => [null, error]);
    if (asking.signal.aborted) return;
    [this.answer, this.trouble, this.answeredAt, this.#asking] = [answer, trouble, Date.now(), null];
    changed();
    // However slow the call, the hub spends most of its time on other things.
    const rest = Math.min(4 * (Date.now() - began), 30_000);
    this.#restUntil = Date.now() + rest;
    this.#schedule(Math.max(rest, asking.outdated ? settling : trouble ? 3_000 : this.period));
  }
}
