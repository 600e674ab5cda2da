// What the page knows of the hub, and whether it can still see it.

// A Topic is one part of the feed: values by key.
class Topic {
  // version rises with each change, for whatever is derived from the values.
  version = 0;
  // loaded is set once the topic has been seen whole, and current while it still can be.
  loaded = false;
  current = false;
  trouble = null;
  #values = new Map();
  // #incoming gathers a new connection's values, which replace the old ones once they are all there.
  #incoming = new Map();

  get forbidden() {
    return this.trouble?.reason === "Forbidden";
  }

  get stale() {
    return this.loaded && !this.current && !this.forbidden;
  }

  get(key = "") {
    return this.forbidden ? undefined : this.#values.get(key);
  }

  values() {
    return this.forbidden ? [] : Array.from(this.#values.values());
  }

  change(changes) {
    const values = this.#incoming ?? this.#values;
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) values.delete(key);
      else values.set(key, value);
    }
    this.version++;
  }

  see(trouble) {
    if (!trouble && this.#incoming) [this.#values, this.#incoming] = [this.#incoming, null];
    this.trouble = trouble;
    this.current = !trouble;
    this.loaded ||= this.current;
    this.version++;
  }

  // lose marks the values as those of a connection that has ended.
  lose() {
    this.#incoming = new Map();
    this.current = false;
  }
}

export const topics = {
  hub: new Topic(),
  clusters: new Topic(),
  workloads: new Topic(),
  clusterWide: new Topic(),
  holds: new Topic(),
};

export const link = {
  // viewer is {user, server, namespace}. Its namespace is empty if all are shown.
  viewer: null,
  // trouble says why there is no feed.
  trouble: null,
  // freshAt is when everything was last known to be current.
  freshAt: null,
};

// outage returns why some of what is shown may be out of date, if there is a known cause.
export function outage() {
  return link.trouble ?? Object.values(topics).find((topic) => topic.trouble && !topic.forbidden)?.trouble;
}

export function isStale() {
  return Boolean(outage()) || Object.values(topics).some((topic) => topic.stale);
}

// derived returns a function that computes again only when the values of its inputs have changed.
export function derived(inputs, compute) {
  let last, result;
  return () => {
    const now = inputs();
    if (!last || now.some((input, i) => input !== last[i])) [last, result] = [now, compute(...now)];
    return result;
  };
}

// changed asks for the page to be drawn again.
export function changed() {
  dispatchEvent(new Event("changed"));
}
