import { byId, clock } from "./dom.js";

const [SCENE_BAND, SCORE_HEIGHT, CUE_LABEL, CUE_HEIGHT, AXIS] = [12, 84, 16, 20, 18];
const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400];

export class Timeline {
  scenes = [];
  level = "medium";

  constructor(report, onPick, signal) {
    this.report = report;
    this.cues = Object.keys(report.shots[0].cues);
    this.canvas = byId("timeline");
    this.playhead = byId("playhead");
    this.height = SCENE_BAND + SCORE_HEIGHT + this.cues.length * (CUE_LABEL + CUE_HEIGHT) + AXIS;
    this.canvas.style.height = `${this.height}px`;
    this.canvas.onclick = (event) => onPick((event.offsetX / this.canvas.clientWidth) * report.video.duration);
    const observer = new ResizeObserver(() => this.draw());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw(), { signal });
  }

  show(scenes, level) {
    Object.assign(this, { scenes, level });
    this.draw();
  }

  showPlayhead(time) {
    this.playhead.style.left = `${Math.min(100, (100 * time) / this.report.video.duration)}%`;
  }

  draw() {
    const { canvas, report } = this;
    const width = canvas.clientWidth;
    [canvas.width, canvas.height] = [width * devicePixelRatio, this.height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    pen.font = `11px ${style.fontFamily}`;
    const ink = (name) => (pen.fillStyle = pen.strokeStyle = style.getPropertyValue(`--${name}`));
    const x = (time) => Math.round((time / report.video.duration) * width);
    const box = ({ start, end }, top, height, least = 1) => pen.fillRect(x(start), top, Math.max(x(end) - x(start), least), height);
    const bars = (windows, value, bottom, height) => windows.forEach((each) => box(each, bottom, -height * value(each)));

    let bottom = SCENE_BAND + SCORE_HEIGHT;
    ink("wash");
    pen.fillRect(0, SCENE_BAND, width, SCORE_HEIGHT);
    // Higher levels are drawn last, so that a short one shows even where many windows share a pixel.
    const thresholds = { none: 0, ...report.model.thresholds };
    for (const [level, threshold] of Object.entries(thresholds)) {
      ink(level);
      bars(report.windows.filter((each) => each.score >= threshold), (each) => each.score, bottom, SCORE_HEIGHT);
    }
    for (const scene of this.scenes) {
      ink(scene.level);
      box(scene, 0, SCENE_BAND - 4, 3);
    }
    ink("ink");
    pen.setLineDash([3, 4]);
    pen.strokeRect(-2, -2, width + 4, Math.round(bottom - SCORE_HEIGHT * thresholds[this.level]) + 0.5 + 2);
    pen.setLineDash([]);
    ink("muted");
    pen.fillText("score", 6, SCENE_BAND + 13);

    for (const cue of this.cues) {
      bottom += CUE_LABEL + CUE_HEIGHT;
      const heard = report.windows.filter((each) => each.cues[cue] !== null);
      ink("wash");
      pen.fillRect(0, bottom, width, -CUE_HEIGHT);
      ink("none");
      bars(heard, (each) => each.cues[cue], bottom, CUE_HEIGHT);
      ink("muted");
      pen.fillText(cue.replaceAll("_", " ") + (heard.length ? "" : " (no input)"), 6, bottom - CUE_HEIGHT - 3);
    }

    const step = TICK_SECONDS.find((seconds) => x(seconds) >= 70) ?? Infinity;
    for (let time = 0; time < report.video.duration && x(time) < width - 40; time += step) {
      pen.fillRect(x(time), bottom, 1, 5);
      pen.fillText(clock(time), x(time) + 4, bottom + 14);
    }

    for (const gap of report.gaps) {
      ink("unknown");
      box(gap, 0, bottom, 3);
      ink("card");
      if (x(gap.end) - x(gap.start) > 90) pen.fillText("NOT ANALYSED", x(gap.start) + 6, SCENE_BAND + 30);
    }
  }
}
