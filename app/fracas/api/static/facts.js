// A title's state and decisions, as both views show them.

import { badge, element } from "./dom.js";

export const isActive = (title) => title.status === "queued" || title.status === "running";

export function stateBadges(title) {
  const { status, summary } = title;
  const badges = [];
  const doing = `${title.rescoring ? "re-scoring" : "analysing"} ${Math.round(100 * title.progress)}%`;
  if (status === "running") badges.push(badge(doing, "waiting"));
  else if (status === "queued") badges.push(badge(title.rescoring ? "re-score waiting" : "waiting", "waiting"));
  else if (status !== "succeeded")
    badges.push(title.advisory ? badge(`re-score ${status}`, "none") : badge(`${status}: not analysed`, "unknown"));
  const level =
    title.advisory && (["high", "medium", "low"].find((each) => summary.seconds_by_level[each]) ?? summary.level);
  if (level && level !== "unknown") badges.push(badge(`level ${level}`, level));
  if (title.advisory && !summary.complete) badges.push(badge("incomplete", "unknown"));
  if (title.review) badges.push(badge(`signed off by ${title.review.by}`, "allow"));
  if (title.lapsed_review) badges.push(badge("sign-off lapsed", "review"));
  return badges;
}

export const decisionBadges = (title) =>
  Object.entries(title.decisions).map(([policy, { decision, uncut, because }]) => {
    const words =
      decision === uncut ? decision : `${decision}${decision === "allow" ? " with skips" : ""}, uncut ${uncut}`;
    return Object.assign(badge(`${policy}: ${words}`, decision), { title: `${because}. Uncut: ${uncut}.` });
  });

export const group = (children) => element("span", { className: "row" }, ...children);
