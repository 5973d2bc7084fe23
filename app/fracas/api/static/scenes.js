// The rows of the service's list of scenes, each with the verdicts on it.

import { badge, button, element, length, range } from "./dom.js";
import { wordFor } from "./saving.js";
import { seconds, within, without } from "./spans.js";

export const isSame = (a, b) => a.start === b?.start && a.kind === b.kind;
export const strength = (scene) =>
  ["mild", "moderate", "strong"].indexOf(scene.severity) +
  (["gap", "earlier"].includes(scene.kind) ? 4 : (scene.score ?? 0));

// Gaps come first, then the scenes that hold the title back for the most profiles, then those that matter only uncut.
export function weight({ kind, judged, decides, decides_uncut }) {
  if (kind === "gap" && !judged) return Number.MAX_SAFE_INTEGER;
  return decides.length || (decides_uncut.length ? 0.5 : 0);
}

export function whatIsLeft({ scenes, deciding, deciding_uncut: uncut }) {
  const count = (number) => (number === 1 ? "1 scene" : `${number} scenes`);
  const isListed = scenes.some((scene) => (deciding ? scene.decides : scene.decides_uncut).length);
  const where = isListed ? "" : ", at a lower level";
  if (deciding) return `${count(deciding)} can change a decision${where}.`;
  const none = "No scene is left that holds a decision back";
  return uncut ? `${none}, but ${count(uncut)} for uncut${where}.` : `${none}.`;
}

// `marks` has the verdicts that are still on their way too.
export function judgement(scene, marks) {
  const there = within(marks, scene);
  const total = (word) => seconds(there.filter((each) => wordFor(each) === word));
  const open = without(scene, there).length > 0;
  const kinds = ["strong", "violent", "moderate", "mild", "harmless"].filter(total);
  const words = kinds.map((kind) => (open || kinds.length > 1 ? `${length(total(kind))} ${kind}` : kind)).join(", ");
  const state = ["failed", "saving"].find((each) => there.some((mark) => mark.state === each));
  const givers = [...new Set(there.map((mark) => mark.by).filter(Boolean))].join(", ");
  const notes = [...new Set(there.map((mark) => mark.note).filter(Boolean))].join(" · ");
  const saved = there.length ? `saved${givers && ` by ${givers}`}` : "";
  return { open, words, notes, tone: kinds[0], state: state ?? saved };
}

export function sceneRow(scene, onChoose) {
  const row = button("", () => onChoose(scene));
  const words = [scene.severity && `level ${scene.level}`, ...scene.reasons].filter(Boolean).join(", ");
  const reasons = { marked: "marked by a reviewer", earlier: "on an earlier video" }[scene.kind] ?? words;
  const badges = {
    flagged: [badge(scene.severity ?? scene.level)],
    gap: [badge("not analysed", "unknown")],
    earlier: [badge(`was ${scene.severity ?? "violent"}`, "unknown")],
    marked: [],
  };
  if (scene.decides.length) Object.assign(row, { className: "decides", title: `Decides ${scene.decides.join(", ")}` });
  row.append(
    element("span", { className: "when" }, range(scene)),
    ...badges[scene.kind],
    element("span", { className: "muted reasons", title: reasons }, reasons),
  );
  if (scene.words)
    row.append(
      element(
        "span",
        { className: "judged" },
        badge(`✓ ${scene.words}`, scene.tone),
        element("span", { className: scene.state === "failed" ? "fault" : "muted" }, scene.state),
        element("span", { className: "muted reasons", title: scene.notes }, scene.notes),
      ),
    );
  return element("li", {}, row);
}
