// One analysis's verdicts as this reviewer should see them: the service's, under those that are not saved yet.

import { getJson } from "./api.js";
import { dropRefused, save, saves, unsavedOf } from "./saving.js";
import { overlay, span, within, without } from "./spans.js";

const plain = ({ start, end, verdict }) => ({ start, end, verdict });

export class Verdicts {
  stored = [];
  unapplied = [];
  marks = [];
  history = [];
  savedCount = 0;

  constructor(title, onChange, signal) {
    Object.assign(this, { title, onChange, signal });
    const onSaved = ({ detail }) => {
      this.savedCount++;
      if (detail.body.job_id === title.analysis_job_id)
        this.stored = overlay(this.stored, { ...plain(detail.body), by: "you" });
    };
    saves.addEventListener("saved", onSaved, { signal });
    saves.addEventListener("change", () => this.merge(), { signal });
  }

  async fetch() {
    const before = this.savedCount;
    const { verdicts, unapplied } = await getJson(`v1/titles/${this.title.id}/verdicts`, { signal: this.signal });
    if (before !== this.savedCount) return; // the answer may be older than a save
    Object.assign(this, { stored: verdicts, unapplied });
    this.merge();
  }

  merge() {
    const unsaved = unsavedOf(this.title.id).filter(
      (entry) => entry.body.job_id === this.title.analysis_job_id && !entry.refused,
    );
    const marks = unsaved.map((entry) => ({ ...plain(entry.body), state: entry.fault ? "failed" : "saving" }));
    this.marks = marks.reduce(overlay, this.stored);
    this.onChange();
  }

  // Several marks may be one step, which is undone together.
  give(marks) {
    marks.forEach((mark) => dropRefused(this.title.id, mark));
    const changes = marks.filter((mark) => this.wouldChange(mark));
    const undoing = changes.flatMap((mark) => [
      ...within(this.marks, mark).map(plain),
      ...without(mark, this.marks).map((each) => ({ ...each, verdict: null })),
    ]);
    if (changes.length) this.history.push({ changes, undoing });
    changes.forEach((mark) => this.send(mark, within(this.marks, mark)));
  }

  // It expects to find this reviewer's own verdicts, so that it cannot undo another's.
  undo() {
    const step = this.history.pop();
    step?.changes.forEach((mark) => dropRefused(this.title.id, mark));
    step?.undoing.forEach((mark) => this.send(mark, step.changes, true));
    return step?.changes.at(-1);
  }

  wouldChange(mark) {
    const there = within(this.marks, mark);
    return mark.verdict
      ? there.some((each) => each.verdict !== mark.verdict) || without(mark, there).length > 0
      : there.length > 0;
  }

  send(mark, seen, undoes = false) {
    const { id, name, analysis_job_id } = this.title;
    save(
      id,
      name,
      { ...span(mark.start, mark.end), verdict: mark.verdict, job_id: analysis_job_id, seen: seen.map(plain) },
      undoes,
    );
  }
}
