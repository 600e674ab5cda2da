// Line icons on a square of 16.

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const paths = {
  check: "M3.25 8.5l3.25 3.25 6.25-7.25",
  cross: "M4 4l8 8M12 4l-8 8",
  alert: "M8 2.25L1.75 13.25h12.5zM8 6.5v3M8 11.4v.1",
  unseen: ring + "M3.7 12.3l8.6-8.6",
  clock: ring + "M8 4.75V8l2.25 1.5",
  history: "M7.5 4L3.5 8l4 4M12.5 4l-4 4 4 4",
  lock: "M3.5 7.25h9v6.5h-9zM5.5 7.25V5a2.5 2.5 0 0 1 5 0v2.25",
  cycle: "M13.25 8a5.25 5.25 0 1 1-1.7-3.9M12.25 1.5v3h-3",
  leave: "M2.5 8h10.5M9.25 4.25L13 8l-3.75 3.75",
  dash: "M4.5 8h7",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3l8 5-8 5z",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7",
  person: "M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.75 13.75c.5-2.4 2.5-3.5 5.25-3.5s4.75 1.1 5.25 3.5",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M10.5 10.5l3.25 3.25",
  grid: "M2.25 2.25h4.5v4.5h-4.5zM9.25 2.25h4.5v4.5h-4.5zM2.25 9.25h4.5v4.5h-4.5zM9.25 9.25h4.5v4.5h-4.5z",
  servers: "M2.25 2.5h11.5v4.25H2.25zM2.25 9.25h11.5v4.25H2.25zM4.75 4.6h.1M4.75 11.4h.1",
  shield: "M8 1.75l5.25 2v4c0 3.1-2.1 5.4-5.25 6.5C4.85 13.15 2.75 10.85 2.75 7.75v-4zM5.75 8l1.6 1.6 2.9-3.35",
  theme: ring + "M8 1.75v12.5M8 5h5.4M8 8h6.25M8 11h5.4",
  keys: "M1.5 4h13v8.25h-13zM4.25 6.75h.1M6.75 6.75h.1M9.25 6.75h.1M11.75 6.75h.1M5.25 9.6h5.5",
  back: "M9.75 3.5L5.25 8l4.5 4.5",
};

// icon returns a decoration. What it means must also be said in words.
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", paths[name]);
  return svg;
}
