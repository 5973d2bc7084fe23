// Text from users reaches the page only through textContent, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function badge(text, tone = text, tag = "span") {
  const made = element(tag, { className: "badge" }, text);
  made.dataset.tone = tone;
  return made;
}

// Returns the view's own byId, so that whatever still runs of a view that was left cannot reach the next.
export function showView(template, title) {
  const root = element("div", { className: "view" }, byId(template).content.cloneNode(true));
  const parts = new Map([...root.querySelectorAll("[id]")].map((part) => [part.id, part]));
  byId("view").replaceChildren(root);
  byId("view").focus({ preventScroll: true });
  document.title = title ? `${title} · Fracas` : "Fracas";
  return (id) => parts.get(id);
}

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);
export const say = (where, text) => Object.assign(where, { textContent: text, hidden: !text });
export const press = (buttons, value) => [...buttons].forEach((each) => (each.ariaPressed = each.value === value));

// Rows are made again only if their data has changed, so that the focus and half-made clicks survive a refresh.
export function showRows(list, items, makeRow) {
  const known = new Map([...list.children].map((row) => [row.madeFrom, row]));
  const focused = list.contains(document.activeElement) && document.activeElement.href;
  const rows = items.map((item) => {
    const madeFrom = JSON.stringify(item);
    return known.get(madeFrom) ?? Object.assign(makeRow(item), { madeFrom });
  });
  const kept = new Set(rows);
  for (const row of [...list.children]) if (!kept.has(row)) row.remove();
  let next = list.firstElementChild;
  for (const row of rows) row === next ? (next = next.nextElementSibling) : list.insertBefore(row, next);
  if (focused) [...list.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const range = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;
export const length = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
export const parseClock = (text) =>
  text
    .replace(",", ".")
    .split(":")
    .reduce((sum, part) => 60 * sum + Number(part.trim() || NaN), 0);
