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

export const fromTemplate = (id) => byId(id).content.cloneNode(true);

export function showView(id, title) {
  byId("view").replaceChildren(fromTemplate(id));
  byId("view").focus({ preventScroll: true });
  document.title = title ? `${title} · Fracas` : "Fracas";
}

export function showProblem(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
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
