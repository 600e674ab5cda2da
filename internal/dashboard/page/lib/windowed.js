// A grid of any size that draws only the rows and columns in sight.
// Focus stays on the grid, and the arrow keys move its active cell.

import { h, patch } from "./dom.js";

const spareRows = 4;
// Columns are drawn in runs, so that most sideways scrolling draws nothing.
const run = 8;

// windowed returns the grid's element, and show, which gives it a table:
//   items, key(item)   the rows. An item that changes is a new object
//   columns            the scrolling ones, as {names, width}, after a fixed one as wide as the head's first cell
//   head(span), row(item, span)   the cells. A span is {first, last, active}, and -1 is the fixed column
//   open(item, column), moved(item, column)
export function windowed(className, label, rowHeight) {
  const head = h("div.row.head", { role: "row", "aria-rowindex": 1 });
  const body = h("div.body", { role: "rowgroup" });
  const element = h(`div.windowed.${className}`, { role: "grid", tabindex: 0, "aria-label": label, style: `--row: ${rowHeight}px` }, head, body);
  const drawn = new Map();
  const active = { row: 0, column: -1 };
  let table;
  let headStamp;

  function show(next) {
    // The active cell follows its workload and its cluster when others come and go.
    const item = table?.items[active.row];
    const row = item && (active.row > 0 || document.activeElement === element) ? next.items.findIndex((other) => next.key(other) === table.key(item)) : -1;
    active.row = row >= 0 ? row : Math.max(0, Math.min(active.row, next.items.length - 1));
    active.column = next.columns.names.indexOf(table?.columns.names[active.column]);
    if (next.columns !== table?.columns) drawn.forEach((entry) => (entry.stamp = null));
    table = next;
    headStamp = null;
    element.setAttribute("aria-rowcount", table.items.length + 1);
    element.style.setProperty("--column", `${table.columns.width}px`);
    element.style.setProperty("--columns", table.columns.names.length);
    body.style.height = `${table.items.length * rowHeight}px`;
    draw();
  }

  function draw() {
    if (!table || !element.isConnected) return;
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = element;
    const { names, width } = table.columns;
    const first = Math.floor(scrollLeft / width / run) * run;
    const last = Math.min(names.length, first + run + Math.ceil(clientWidth / width));
    const top = Math.max(0, Math.floor(scrollTop / rowHeight) - spareRows);
    const bottom = Math.min(table.items.length, Math.ceil((scrollTop + clientHeight) / rowHeight) + spareRows);

    const stamp = `${first} ${last} ${active.column}`;
    if (stamp !== headStamp) patch(head, table.head({ first, last, active: active.column }));
    headStamp = stamp;

    const rows = table.items.slice(top, bottom).map((item, i) => drawRow(item, top + i, first, last));
    const kept = new Set(rows);
    for (const [key, entry] of drawn) {
      if (kept.has(entry.element)) continue;
      entry.element.remove();
      drawn.delete(key);
    }
    rows.forEach((row, i) => body.children[i] === row || body.insertBefore(row, body.children[i] ?? null));
    if (body.querySelector("#active-cell")) element.setAttribute("aria-activedescendant", "active-cell");
    else element.removeAttribute("aria-activedescendant");
    table.moved?.(table.items[active.row], active.column);
  }

  function drawRow(item, index, first, last) {
    const span = { first, last, active: index === active.row ? active.column : null };
    const entry = drawn.get(table.key(item)) ?? { element: h("div.row", { role: "row" }) };
    const stamp = `${index} ${first} ${last} ${span.active}`;
    if (entry.item !== item || entry.stamp !== stamp) {
      entry.element.style.top = `${index * rowHeight}px`;
      entry.element.setAttribute("aria-rowindex", index + 2);
      entry.element.classList.toggle("active", index === active.row);
      patch(entry.element, table.row(item, span));
      drawn.set(table.key(item), Object.assign(entry, { item, stamp }));
    }
    return entry.element;
  }

  function moveTo(row, column) {
    active.row = Math.max(0, Math.min(row, table.items.length - 1));
    active.column = Math.max(-1, Math.min(column, table.columns.names.length - 1));
    const { width } = table.columns;
    const within = (offset, start, size, room) => Math.min(start, Math.max(offset, start + size - room));
    element.scrollTop = within(element.scrollTop, active.row * rowHeight, rowHeight, element.clientHeight - head.offsetHeight);
    element.scrollLeft = within(element.scrollLeft, Math.max(0, active.column) * width, width, element.clientWidth - head.firstChild.offsetWidth);
    draw();
  }

  element.onkeydown = (event) => {
    if (!table?.items.length || event.altKey) return;
    const { row, column } = active;
    const page = Math.floor((element.clientHeight - head.offsetHeight) / rowHeight);
    const far = event.ctrlKey || event.metaKey || !table.columns.names.length;
    const target = {
      ArrowUp: [row - 1, column], ArrowDown: [row + 1, column], ArrowLeft: [row, column - 1], ArrowRight: [row, column + 1],
      PageUp: [row - page, column], PageDown: [row + page, column],
      Home: far ? [0, column] : [row, -1], End: far ? [Infinity, column] : [row, Infinity],
    }[event.key];
    if (target) moveTo(...target);
    else if (event.key === "Enter") table.open(table.items[row], column);
    else return;
    event.preventDefault();
  };
  element.onclick = (event) => {
    const row = event.target.closest(".body > .row");
    if (!row || event.target.closest("a")) return;
    table.open(table.items[row.getAttribute("aria-rowindex") - 2], Number(event.target.closest("[data-column]")?.dataset.column ?? -1));
  };
  element.onscroll = draw;
  new ResizeObserver(draw).observe(element);
  return { element, show };
}
