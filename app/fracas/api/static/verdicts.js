// One analysis's verdicts as this reviewer should see them: the service's, under those that are not saved yet.

import { caller } from "./api.js";
import { randomId } from "./dom.js";
import { dropRefused, save, saves, saveUndo, unsavedOf, wordFor } from "./saving.js";
import { overlay, span, within, without } from "./spans.js";

const MAX_OWN_IDS = 1000;

// What an entry puts on the timeline.
const marksOf = (entry) => entry.restores ?? [{ ...entry.body, by: entry.by }];

export class Verdicts {
  stored = [];
  unapplied = [];
  marks = [];
  revision = 0; // the title's, up to which `stored` has every verdict
  own = []; // given at this desk
  steps = []; // that can be undone
  savedCount = 0;

  constructor(title, onChange, signal) {
    Object.assign(this, { title, onChange });
    const onSaved = ({ detail }) => {
      if (detail.titleId !== title.id) return;
      this.savedCount++;
      if (!this.own.includes(detail.body)) this.own.push(detail.body);
      if (detail.body.job_id === title.analysis_job_id) this.stored = marksOf(detail).reduce(overlay, this.stored);
    };
    saves.addEventListener("saved", onSaved, { signal });
    saves.addEventListener("change", () => this.merge(), { signal });
  }

  show({ verdicts, unapplied }, revision) {
    Object.assign(this, { stored: verdicts, unapplied, revision });
    this.merge();
  }

  merge() {
    const unsaved = unsavedOf(this.title.id).filter(
      (entry) => entry.body.job_id === this.title.analysis_job_id && !entry.refused,
    );
    const state = (entry) => (entry.fault ? "failed" : "saving");
    const marks = unsaved.flatMap((entry) => marksOf(entry).map((mark) => ({ ...mark, state: state(entry) })));
    this.marks = marks.reduce(overlay, this.stored);
    this.onChange();
  }

  // Several people may share an API key, and with it a name.
  isOwn(mark) {
    return this.own.some((each) => each.id === mark.id) || (caller.reviews_only && mark.by === caller.name);
  }

  // Several marks may be one step, which is undone together.
  give(marks) {
    marks.forEach((mark) => dropRefused(this.title.id, mark));
    const changes = marks.filter((mark) => this.wouldChange(mark));
    const step = changes.map((mark) => ({
      body: this.bodyOf(mark),
      restores: [...within(this.marks, mark), ...without(mark, this.marks).map((each) => ({ ...each, verdict: null }))],
    }));
    if (step.length) this.steps.push(step);
    for (const { body } of step) (this.own.push(body), save(this.title, body));
  }

  undo() {
    const step = this.steps.pop() ?? [];
    for (const { body, restores } of step.toReversed()) saveUndo(this.title, body, restores);
    return step.at(-1)?.body;
  }

  // Agreeing with a colleague is a change, since they may take theirs back.
  wouldChange(mark) {
    const there = within(this.marks, mark);
    if (!mark.verdict) return there.length > 0;
    const isKept = (each) => each.severity === "strong" && wordFor(mark) === "violent";
    const isNew = there.some((each) => !(isKept(each) || wordFor(each) === wordFor(mark)) || !this.isOwn(each));
    return isNew || Boolean(mark.note) || without(mark, there).length > 0;
  }

  // The service refuses it if it would undo any verdict that this desk has neither shown nor given.
  bodyOf({ start, end, verdict, severity, note }) {
    const own = [...this.own, ...unsavedOf(this.title.id).map((entry) => entry.body)];
    const covered = own.filter((each) => each.id && each.start < end && each.end > start);
    const after = [...new Set(covered.map((each) => each.id))].slice(-MAX_OWN_IDS);
    const known = { job_id: this.title.analysis_job_id, revision: this.revision, after };
    return { ...span(start, end), verdict, severity, note, id: randomId(), ...known };
  }
}
