// The player, the timeline and the scenes. The playhead is always inside the selection, so a verdict is on what is shown.

import { clock, length, parseClock, press, say, showRows } from "./dom.js";
import { Filmstrip } from "./filmstrip.js";
import { Player } from "./player.js";
import { setProblem } from "./problems.js";
import { isSame, judgement, sceneRow, strength, weight, whatIsLeft } from "./scenes.js";
import { at, seconds, span, within, without } from "./spans.js";
import { Timeline } from "./timeline.js";

const [LOOK_AHEAD, MIN_SECONDS] = [0.06, 0.04];

export class Desk {
  mode = "loop"; // or "on", or "skips"
  skips = [];
  listed = []; // the service's scenes
  scenes = []; // those, in the order on show and with their verdicts
  flagged = [];
  selection = span(0, 0); // with `scene` if it is one, or was made by moving one's edges
  inPoint = null;
  isPastTheEnd = false;
  strongestFirst = false;
  weights = new Map(); // as each scene first had, or rows would move under the reviewer as they are judged

  constructor($, report, shots, previews, verdicts, signal) {
    Object.assign(this, { $, report, shots, verdicts, duration: report.video.duration });
    const onRange = (range, time, movesEdge) => this.setRange(range, time, movesEdge);
    this.timeline = new Timeline($, report, { onPick: (time) => this.goTo(time), onRange }, signal);
    this.player = new Player(
      $,
      previews,
      report.video,
      (time) => this.steer(time),
      (time) => this.follow(time),
      signal,
    );
    this.filmstrip = new Filmstrip($, previews, (time) => (this.player.setPlaying(false), this.goTo(time)));
    this.listen();
  }

  listen() {
    const { player, timeline } = this;
    const nudge = (sign) => (event) => (
      player.setPlaying(false),
      this.goTo(player.time + sign * (event.shiftKey ? 0.1 : 1))
    );
    const clicks = {
      play: () => player.setPlaying(!player.playing),
      earlier: nudge(-1),
      later: nudge(1),
      previous: () => this.step(-1),
      next: () => this.step(1),
      "set-in": () => this.markIn(),
      "drop-in": () => ((this.inPoint = null), this.selectAt(player.time), this.follow(player.time)),
      "set-out": () => this.markOut(),
      violent: () => this.judge("violent"),
      mild: () => this.judge("violent", "mild"),
      moderate: () => this.judge("violent", "moderate"),
      strong: () => this.judge("violent", "strong"),
      harmless: () => this.judge("nonviolent"),
      withdraw: () => this.judge(null),
      undo: () => this.undo(),
      reveal: () => this.reveal(!this.revealed),
      "zoom-in": () => timeline.zoom(0.5),
      "zoom-out": () => timeline.zoom(2),
      strongest: () => (
        (this.$("strongest").ariaPressed = this.strongestFirst = !this.strongestFirst),
        this.showScenes()
      ),
    };
    for (const [id, onclick] of Object.entries(clicks)) this.$(id).onclick = onclick;
    for (const each of this.$("modes").children) each.onclick = () => this.setMode(each.value);
    for (const edge of ["start", "end"]) {
      this.$(edge).onchange = ({ target }) => this.typeEdge(edge, target);
      this.$(edge).onfocus = () => this.loop(); // or playback would move the selection away
    }
    this.reveal(false);
    press(this.$("modes").children, this.mode);
  }

  reveal(shown) {
    this.revealed = shown;
    this.$("reveal").firstChild.textContent = shown ? "Blur " : "Show and hear ";
    for (const id of ["screen", "stills"]) this.$(id).classList.toggle("blurred", !shown);
    this.player.video.muted = !shown;
  }

  setMode(mode) {
    press(this.$("modes").children, (this.mode = mode));
    this.goTo(this.player.time);
  }

  // What is to be judged must be seen whole, and stay selected.
  loop() {
    press(this.$("modes").children, (this.mode = "loop"));
  }

  // Unless the reviewer is somewhere already.
  begin() {
    if (this.selection.end) return;
    this.scenes.length ? this.choose(this.scenes[0]) : this.goTo(0);
  }

  // After a re-score, so that the next key judges what the reviewer was looking at.
  resume(earlier) {
    Object.assign(this.verdicts, { own: earlier.verdicts.own, steps: earlier.verdicts.steps });
    this.$("note").value = earlier.$("note").value;
    this.reveal(earlier.revealed);
    this.timeline.fit(earlier.selection);
    this.setRange(earlier.selection, earlier.player.time, false);
  }

  setScenes(found, level) {
    const { scenes } = found;
    for (const scene of scenes) {
      const key = `${level} ${scene.kind} ${scene.start}`;
      if (!this.weights.get(key)) this.weights.set(key, weight(scene));
      scene.weight = this.weights.get(key);
    }
    Object.assign(this.$("deciding"), { textContent: whatIsLeft(found) }).classList.toggle("done", !found.deciding);
    this.listed = scenes;
    this.flagged = scenes.filter((scene) => scene.kind === "flagged");
    this.timeline.show({ level });
    this.showScenes();
  }

  setSkips(skips) {
    this.timeline.show({ skips: (this.skips = skips) });
    const policy = this.$("skips-for").value;
    this.$("skipped").textContent = `${length(seconds(skips))} will be skipped${policy && ` for ${policy}`}`;
  }

  showScenes() {
    const { marks, steps } = this.verdicts;
    this.scenes = this.listed.map((scene) => ({ ...scene, ...judgement(scene, marks) }));
    this.scenes.sort((a, b) => (this.strongestFirst ? strength(b) - strength(a) : b.weight - a.weight));
    showRows(this.$("scenes"), this.scenes, (scene) => sceneRow(scene, () => this.choose(scene)));
    const open = this.scenes.filter((scene) => scene.open).length;
    this.$("scene-count").textContent = this.scenes.length
      ? `${open} of ${this.scenes.length} not judged`
      : "None at this level";
    this.$("undo").disabled = !steps.length;
    this.timeline.show({ marks });
    this.showSelection();
  }

  get sceneIndex() {
    return this.scenes.findIndex((each) => isSame(each, this.selection.scene));
  }

  // What moving a scene's edges has left out of it, less colleagues' verdicts and violence that was rated or marked by itself.
  get cutOff() {
    const [{ scene }, { verdicts }] = [this.selection, this];
    if (scene?.kind !== "flagged") return [];
    const marks = within(verdicts.marks, scene);
    const isWhole = (mark) => mark.start === scene.start && mark.end === scene.end;
    const kept = marks.filter(
      (mark) => !verdicts.isOwn(mark) || mark.severity || (mark.verdict === "violent" && !isWhole(mark)),
    );
    return without(scene, [this.selection]).flatMap((part) => without(part, kept));
  }

  showSelection() {
    const [{ selection, cutOff }, row] = [this, this.$("scenes").children[this.sceneIndex]];
    for (const edge of ["start", "end"])
      if (document.activeElement !== this.$(edge)) this.$(edge).value = clock(selection[edge], 2);
    const hint =
      this.inPoint !== null
        ? "Move on, then Out ends the range. Esc drops it."
        : cutOff.length
          ? `V also marks the ${length(seconds(cutOff))} cut off harmless.`
          : this.isPastTheEnd
            ? "That was the last scene."
            : "";
    say(this.$("hint"), hint);
    if (row === this.row) return;
    this.row?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "true");
    this.row = row;
  }

  select(range, scene) {
    this.isPastTheEnd = false;
    this.selection = { ...span(range.start, range.end), scene };
    this.showSelection();
  }

  choose(scene) {
    this.inPoint = null;
    this.select(scene, scene);
    this.timeline.fit(scene);
    this.stepped = scene;
    if (this.mode === "skips") this.loop();
    this.goTo(scene.start);
    this.player.setPlaying(true);
    const [list, row] = [this.$("scenes"), this.row];
    if (row) list.scrollTop = row.offsetTop - list.clientHeight / 2 + row.clientHeight / 2;
  }

  step(sign) {
    const { scenes, player, stepped } = this;
    const inTimeOrder = scenes.every((each, index) => !index || each.start >= scenes[index - 1].start);
    const from =
      this.sceneIndex < 0 && !inTimeOrder ? scenes.findIndex((each) => isSame(each, stepped)) : this.sceneIndex;
    const nearest =
      sign > 0 ? scenes.find((each) => each.start > player.time) : scenes.findLast((each) => each.start < player.time);
    const scene = from < 0 ? nearest : scenes[from + sign];
    if (scene) return this.choose(scene);
    this.isPastTheEnd = sign > 0 && this.sceneIndex >= 0; // so the next key may be meant for another scene
    this.showSelection();
  }

  goTo(time) {
    this.player.seek(this.pastSkip(Math.max(time, 0)));
  }

  pastSkip(time) {
    const skip = this.mode === "skips" && (at(this.skips, time) ?? at(this.skips, time + LOOK_AHEAD));
    return skip ? skip.end : time;
  }

  steer(time) {
    const loops = this.mode === "loop" && this.inPoint === null;
    return loops && time >= this.selection.end - LOOK_AHEAD / 2 ? this.selection.start : this.pastSkip(time);
  }

  follow(time) {
    const { selection, inPoint } = this;
    if (inPoint !== null) this.select({ start: Math.min(inPoint, time), end: Math.max(inPoint, time) });
    else if (time < selection.start || time >= selection.end) this.selectAt(time);
    this.timeline.showPlace(time, this.selection);
    this.filmstrip.show(time);
    this.$("time").textContent = `${clock(time, 1)} / ${clock(this.duration)}`;
    this.$("play").firstChild.textContent = this.player.playing ? "Pause " : "Play ";
    const cues = Object.entries(at(this.report.windows, time)?.cues ?? {});
    this.$("cues").textContent = cues
      .map(([cue, score]) => `${cue.replaceAll("_", " ")} ${score?.toFixed(2) ?? "–"}`)
      .join(" · ");
  }

  // The scene there, or else the part of the shot that is in no scene.
  selectAt(time) {
    const scene = at(this.flagged, time) ?? this.scenes.find((each) => each.start <= time && time < each.end);
    const shot = at(this.shots, time);
    this.select(scene ?? (shot && at(without(shot, this.flagged), time)) ?? span(time, time), scene);
  }

  // An edge that nearly meets another is meant to: a sliver between them would be too short to see, yet would count.
  snapped(time) {
    const near = span(time - MIN_SECONDS, time + MIN_SECONDS);
    const spans = [this.verdicts.marks, this.listed, this.shots].flatMap((each) =>
      each.filter((other) => other.start <= near.end && other.end >= near.start),
    );
    const edges = spans.flatMap(({ start, end }) => [start, end]);
    return edges.find((edge) => Math.abs(edge - time) < MIN_SECONDS) ?? time;
  }

  setRange(wanted, time, movesEdge) {
    const range = span(this.snapped(wanted.start), this.snapped(wanted.end));
    if (range.end - range.start < MIN_SECONDS) return;
    this.loop();
    this.inPoint = null;
    const { scene } = this.selection;
    this.select(range, movesEdge && range.start < scene?.end && range.end > scene.start ? scene : undefined);
    this.player.seek(Math.min(Math.max(time, this.selection.start), this.selection.end - 0.001));
  }

  typeEdge(edge, field) {
    const time = Math.min(parseClock(field.value), this.duration);
    const range = { ...this.selection, [edge]: time };
    if (range.end <= range.start)
      Object.assign(
        range,
        edge === "start" ? { end: Math.min(time + 1, this.duration) } : { start: Math.max(time - 1, 0) },
      );
    if (time >= 0) this.setRange(range, time, true);
    setProblem("action", time >= 0 ? "" : `“${field.value}” is not a time such as 1:23.4, so the range is as it was.`);
    field.value = clock(this.selection[edge], 2);
  }

  markIn() {
    this.loop();
    this.inPoint = this.player.time;
    this.follow(this.player.time);
  }

  markOut() {
    const { time } = this.player;
    this.setRange(this.inPoint === null ? span(this.selection.start, time) : this.selection, time, false);
  }

  judge(verdict, severity) {
    if (this.inPoint !== null) this.markOut();
    const [{ selection, isPastTheEnd }, { marks }] = [this, this.verdicts];
    const there = within(marks, selection);
    this.isPastTheEnd = false;
    if (selection.start >= selection.end)
      return setProblem("action", "Nothing is selected. Move on from In, or drop the range with Esc.");
    if (isPastTheEnd && there.length)
      return setProblem("action", "That is still the last scene, and it has a verdict. Press again to change it.");
    setProblem("action", "");
    const isPlain = verdict === "violent" && !severity;
    const cleared = isPlain ? this.cutOff.map((each) => ({ ...each, verdict: "nonviolent" })) : [];
    // A new severity keeps the reviewer's note, and a verdict on a gap leaves those on the scenes in it.
    const changed = there.find((mark) => severity && mark.verdict === verdict && mark.severity !== severity);
    const note = this.$("note").value.trim() || (changed && this.verdicts.isOwn(changed) && changed.note) || null;
    const spared = selection.scene?.kind === "gap" ? this.flagged.flatMap((scene) => within(there, scene)) : [];
    this.verdicts.give([
      ...cleared,
      ...without(selection, spared).map((part) => ({ ...part, verdict, severity, note })),
    ]);
    this.$("note").value = "";
  }

  undo() {
    const undone = this.verdicts.undo();
    if (!undone) return;
    this.setRange(undone, undone.start, false);
    const scene = this.scenes.find((each) => each.start < undone.end && each.end > undone.start);
    if (scene) this.stepped = scene;
    if (scene?.start === undone.start && scene.end === undone.end) this.select(scene, scene);
  }
}
