// Spans have a start and an end. Lists of them are in order, without overlap.

const milliseconds = (seconds) => Math.round(1000 * seconds) / 1000;
export const span = (start, end) => ({ start: milliseconds(start), end: milliseconds(end) });
export const seconds = (spans) => spans.reduce((sum, each) => sum + each.end - each.start, 0);

// The index of the first that ends after this time.
export function firstAfter(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    spans[middle].end > time ? (high = middle) : (low = middle + 1);
  }
  return low;
}

export function at(spans, time) {
  const found = spans[firstAfter(spans, time)];
  return found?.start <= time ? found : undefined;
}

export function within(spans, { start, end }) {
  const parts = [];
  for (let index = firstAfter(spans, start); spans[index]?.start < end; index++) {
    parts.push({ ...spans[index], start: Math.max(spans[index].start, start), end: Math.min(spans[index].end, end) });
  }
  return parts;
}

export function without(whole, spans) {
  const edges = [whole.start, ...within(spans, whole).flatMap((each) => [each.start, each.end]), whole.end];
  return edges.flatMap((start, index) =>
    index % 2 === 0 && start < edges[index + 1] ? [span(start, edges[index + 1])] : [],
  );
}

// As the service lays a verdict over the earlier ones.
export function overlay(marks, mark) {
  const [before, after] = [
    within(marks, { start: -Infinity, end: mark.start }),
    within(marks, { start: mark.end, end: Infinity }),
  ];
  const agrees = mark.verdict === "violent" && !mark.severity;
  const strong = agrees ? within(marks, mark).filter((each) => each.severity === "strong") : [];
  const own = mark.verdict ? without(mark, strong).map((part) => ({ ...mark, ...part })) : [];
  return [...before, ...[...own, ...strong].sort((a, b) => a.start - b.start), ...after];
}
