// The part of a title's page that needs an analysis: the desk, kept up with the service, and the downloads.

import { caller, download, getJson, getText } from "./api.js";
import { Desk } from "./desk.js";
import { clock, element, pause, press, range, showRows } from "./dom.js";
import { Previews } from "./previews.js";
import { action, persistently, setProblem } from "./problems.js";
import { unsavedOf, wordFor } from "./saving.js";
import { Verdicts } from "./verdicts.js";

const LEVEL = "fracas-level";
const parseEdl = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" ").map(Number))
    .map(([start, end]) => ({ start, end }));

let left = null; // the analysis that was on show last

export class Analysis {
  shown = null; // the `wanted` that is on show
  hadUnsaved = false;

  constructor($, title, report, index, view, signal) {
    const jobPath = `v1/jobs/${title.analysis_job_id}`;
    Object.assign(this, { $, title, signal, jobPath, by: caller.name });
    const { video, model, gaps } = report;
    const size = `${video.width}×${video.height}`;
    const facts = [title.reference, clock(video.duration), size, !video.has_audio && "no sound", `model ${model.name}`];
    $("facts").textContent = facts.filter(Boolean).join(" · ");
    $("gaps").hidden = !gaps.length;

    const shots = report.shots.toSorted((a, b) => a.index - b.index);
    this.verdicts = new Verdicts(title, () => this.showVerdicts(), signal);
    const desk = new Desk($, report, shots, new Previews(jobPath, index, shots, signal), this.verdicts, signal);
    this.desk = desk;
    const isRescore =
      left?.by === this.by && left.jobPath !== jobPath && left.videoId === title.video_id && title.advisory;
    if (isRescore) desk.resume(left.desk);
    this.videoId = title.advisory && title.video_id;
    const policy = left?.$("skips-for").value;
    left = this;
    const levels = [view.get("level"), localStorage.getItem(LEVEL), "low"];
    this.setLevel(levels.find((each) => Object.hasOwn(model.thresholds, each)));
    const refresh = () => persistently(() => this.refresh(this.title), signal);
    for (const each of $("levels").children) each.onclick = () => (this.setLevel(each.value), refresh());
    for (const value of Object.keys(title.decisions))
      $("skips-for").append(element("option", { value }, `what is unsuitable for ${value}`));
    if (isRescore && policy in title.decisions) $("skips-for").value = policy;
    $("skips-for").onchange = refresh;

    $("local").onchange = ({ target }) =>
      target.files.length && (desk.player.open(target.files[0]), (target.value = ""));
    $("close-copy").onclick = () => desk.player.open(null);
    $("downloads").onclick = action(({ target }) => target.value && this.download(target.value));
  }

  setLevel(level) {
    localStorage.setItem(LEVEL, (this.level = level));
    history.replaceState(null, "", `#/titles/${this.title.id}?level=${level}`);
    press(this.$("levels").children, level);
  }

  get skipQuery() {
    const policy = this.$("skips-for").value;
    return new URLSearchParams(policy ? { policy } : { min_level: this.level });
  }

  get wanted() {
    return `${this.level} ${this.skipQuery} ${this.title.revision}`;
  }

  // Scenes and skips come from the service, so what is shown and played is what is decided on and downloaded.
  async refresh(title) {
    const { level, signal, desk, verdicts } = this;
    this.title = title;
    const [path, wanted, saved] = [`v1/titles/${title.id}`, this.wanted, verdicts.savedCount];
    if (wanted === this.shown) return;
    const [listed, found, skips] = await Promise.all([
      getJson(`${path}/verdicts`, { signal }),
      getJson(`${path}/scenes?min_level=${level}`, { signal }),
      getText(`${this.jobPath}/report?format=edl&${this.skipQuery}`, { signal }),
    ]);
    if (wanted !== this.wanted || found.job_id !== title.analysis_job_id) return;
    const [isFirst, isOlderThanASave] = [this.shown === null, saved !== verdicts.savedCount];
    desk.setScenes(found, level);
    desk.setSkips(parseEdl(skips));
    if (!isOlderThanASave) verdicts.show(listed, title.revision);
    this.shown = isOlderThanASave ? "" : wanted;
    if (isFirst) desk.begin();
  }

  showVerdicts() {
    const [{ $, verdicts }, unsaved] = [this, unsavedOf(this.title.id)];
    this.desk.showScenes();
    if (this.hadUnsaved && !unsaved.length) setProblem("action", "");
    this.hadUnsaved = unsaved.length > 0;
    const failed = unsaved.some((entry) => entry.fault);
    const state = failed ? "Failed to save" : unsaved.length ? "Saving…" : verdicts.savedCount ? "Saved" : "";
    Object.assign($("saved"), { className: failed ? "fault" : "muted", textContent: state });
    $("unapplied").hidden = !verdicts.unapplied.length;
    showRows($("unapplied-list"), verdicts.unapplied, (each) => element("li", {}, `${range(each)}: ${wordFor(each)}`));
  }

  async download(format) {
    const { id } = this.title;
    while (unsavedOf(id).length) {
      if (unsavedOf(id).some((entry) => entry.fault))
        throw new Error("Some verdicts are not saved yet, so the file would lack them.");
      await pause(100);
    }
    const report = `${this.jobPath}/report?format=${format}&${this.skipQuery}`;
    await download(format === "labels" ? `v1/labels?title=${id}` : report, "report.json");
  }
}
