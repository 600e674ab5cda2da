// The address is the state of a view: "#/VIEW?name=value".

export function route() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

// refine changes some of the present view's parameters, and adds nothing to the history.
export function refine(changes) {
  const { view, params } = route();
  history.replaceState(null, "", href(view, { ...params, ...changes }));
  dispatchEvent(new Event("refine"));
}
