// The rows of the service's list of scenes, each with the verdicts on it.

import { badge, button, element, length, range } from "./dom.js";
import { WORDS } from "./saving.js";
import { seconds, within, without } from "./spans.js";

export const isSame = (a, b) => a.start === b?.start && a.kind === b.kind;
export const strength = (scene) => scene.score ?? (scene.kind === "gap" ? 1 : 0);

// `marks` has the verdicts that are still on their way too.
export function judgement(scene, marks) {
  const there = within(marks, scene);
  const total = (verdict) => seconds(there.filter((each) => each.verdict === verdict));
  const open = without(scene, there).length > 0;
  const kinds = ["violent", "nonviolent"].filter(total);
  const words = kinds
    .map((kind) => (open || kinds.length > 1 ? `${length(total(kind))} ${WORDS[kind]}` : WORDS[kind]))
    .join(", ");
  const state = ["failed", "saving"].find((each) => there.some((mark) => mark.state === each));
  const givers = [...new Set(there.map((mark) => mark.by).filter(Boolean))].join(", ");
  const notes = [...new Set(there.map((mark) => mark.note).filter(Boolean))].join(" · ");
  const saved = there.length ? `saved${givers && ` by ${givers}`}` : "";
  return { open, words, notes, tone: kinds[0], state: state ?? saved };
}

export function sceneRow(scene, onChoose) {
  const row = button("", () => onChoose(scene));
  const reasons = scene.kind === "marked" ? "marked by a reviewer" : scene.reasons.join(", ");
  const level = { flagged: [badge(scene.level)], gap: [badge("not analysed", "unknown")], marked: [] }[scene.kind];
  row.append(
    element("span", { className: "when" }, range(scene)),
    ...level,
    element("span", { className: "muted reasons", title: reasons }, reasons),
  );
  if (scene.words)
    row.append(
      element(
        "span",
        { className: "judged" },
        badge(scene.words, scene.tone),
        element("span", { className: scene.state === "failed" ? "fault" : "muted" }, scene.state),
        element("span", { className: "muted reasons", title: scene.notes }, scene.notes),
      ),
    );
  return element("li", {}, row);
}
