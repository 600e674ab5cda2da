// Builds and updates the page. Strings only ever become text nodes or attribute values.

// h makes an element from "tag.class.class", optional attributes, and children.
// An attribute that is a function is an event handler. Children that are false or null are left out.
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element[name] = value;
      (element.handlers ??= []).push(name);
    } else if (value != null && value !== false) {
      setAttribute(element, name, value === true ? "" : value);
    }
  }
  element.append(...nodes(children));
  return element;
}

// patch makes an element's children like the given ones, and keeps the nodes that it can,
// so that a live update disturbs neither focus nor a selection.
export function patch(parent, ...children) {
  const wanted = nodes(children);
  const present = Array.from(parent.childNodes);
  const keyed = new Map(present.filter(keyOf).map((node) => [keyOf(node), node]));
  const unkeyed = present.filter((node) => !keyOf(node));
  let position = 0;
  const next = wanted.map((node) => {
    const old = keyOf(node) ? keyed.get(keyOf(node)) : unkeyed[position++];
    keyed.delete(keyOf(node));
    return old?.nodeName === node.nodeName ? update(old, node) : node;
  });
  const kept = new Set(next);
  for (const node of present) if (!kept.has(node)) node.remove();
  let cursor = parent.firstChild;
  for (const node of next) {
    if (node === cursor) cursor = node.nextSibling;
    else parent.insertBefore(node, cursor);
  }
}

function update(old, next) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    // Whether a <details> is open is the reader's choice.
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value && name !== "open") setAttribute(old, name, value);
  }
  for (const name of [...(old.handlers ?? []), ...(next.handlers ?? [])]) old[name] = next[name];
  old.handlers = next.handlers;
  patch(old, Array.from(next.childNodes));
  return old;
}

function setAttribute(element, name, value) {
  // The content policy forbids a style attribute, and allows this.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

function keyOf(node) {
  return node.dataset?.key;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}
