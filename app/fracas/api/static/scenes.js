// What a reviewer steps through: the model's scenes whatever their verdicts, the gaps, and violence marked elsewhere.

import { badge, button, element, length, range } from "./dom.js";
import { WORDS } from "./saving.js";
import { seconds, within, without } from "./spans.js";

export function flaggedScenes({ windows, model }, level) {
  const scenes = [];
  for (const { start, end, score, reasons } of windows) {
    if (score < model.thresholds[level]) continue;
    if (scenes.at(-1)?.end !== start) scenes.push({ start, score: 0, reasons: [] });
    const scene = Object.assign(scenes.at(-1), { end });
    scene.reasons = [...new Set(score > scene.score ? [...reasons, ...scene.reasons] : [...scene.reasons, ...reasons])];
    scene.score = Math.max(scene.score, score);
    scene.level = ["high", "medium", "low"].find((each) => scene.score >= model.thresholds[each]);
  }
  return scenes;
}

function judgement(scene, marks) {
  const there = within(marks, scene);
  const total = (verdict) => seconds(there.filter((each) => each.verdict === verdict));
  const open = without(scene, there).length > 0;
  const kinds = ["violent", "nonviolent"].filter(total);
  const words = kinds
    .map((kind) => (open || kinds.length > 1 ? `${length(total(kind))} ${WORDS[kind]}` : WORDS[kind]))
    .join(", ");
  const state = ["failed", "saving"].find((each) => there.some((mark) => mark.state === each));
  const givers = [...new Set(there.map((mark) => mark.by).filter(Boolean))].join(", ");
  return { open, words, tone: kinds[0], state: state ?? (there.length ? `saved${givers && ` by ${givers}`}` : "") };
}

export function listScenes(flagged, gaps, marks, strongestFirst) {
  const added = marks.filter((mark) => mark.verdict === "violent" && !within(flagged, mark).length);
  const scenes = [
    ...flagged,
    ...gaps.map(({ start, end, reason }) => ({ start, end, score: 1, level: "unknown", reasons: [reason] })),
    ...added.map(({ start, end }) => ({ start, end, score: 0, reasons: ["marked by a reviewer"] })),
  ];
  scenes.sort((a, b) => (strongestFirst && b.score - a.score) || a.start - b.start);
  return scenes.map((scene) => ({ ...scene, ...judgement(scene, marks) }));
}

export function sceneRow(scene, onChoose) {
  const row = button("", () => onChoose(scene));
  const level = scene.level ? [badge(scene.level === "unknown" ? "not analysed" : scene.level, scene.level)] : [];
  row.append(
    element("span", { className: "when" }, range(scene)),
    ...level,
    element("span", { className: "muted reasons" }, scene.reasons.slice(0, 3).join(", ")),
  );
  if (scene.words)
    row.append(
      element(
        "span",
        { className: "judged" },
        badge(scene.words, scene.tone),
        element("span", { className: scene.state === "failed" ? "fault" : "muted" }, scene.state),
      ),
    );
  return element("li", {}, row);
}
