// The whole film above, and a part of it below in which ranges are dragged.

import { clock } from "./dom.js";
import { span, within } from "./spans.js";

const [BAND, AXIS, MIN_VIEW_SECONDS, DRAG_PIXELS] = [14, 16, 2, 4];
const TICK_SECONDS = [0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400];

export class Timeline {
  layers = { skips: [], marks: [], level: "low" };
  selection = span(0, 0);
  time = 0;

  constructor($, report, handlers, signal) {
    Object.assign(this, { report, duration: report.video.duration, view: span(0, report.video.duration) });
    for (const id of ["overview", "frame", "track", "detail", "chosen", "playhead"]) this[id] = $(id);
    const observer = new ResizeObserver(() => this.draw());
    observer.observe(this.track);
    signal.addEventListener("abort", () => observer.disconnect());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw(), { signal });
    this.listen(handlers);
  }

  timeAt(event, { start, end } = this.view) {
    const { left, width } = this.track.getBoundingClientRect();
    return Math.min(Math.max(start + ((event.clientX - left) / width) * (end - start), 0), this.duration);
  }

  listen({ onPick, onRange }) {
    const { track, overview } = this;
    track.onpointerdown = (down) => {
      if (down.button) return;
      const edge = down.target.dataset.edge;
      const anchor = edge ? this.selection[edge === "start" ? "end" : "start"] : this.timeAt(down);
      let dragged = false;
      track.setPointerCapture(down.pointerId);
      track.onpointermove = (move) => {
        const time = this.timeAt(move);
        dragged ||= Math.abs(move.clientX - down.clientX) >= DRAG_PIXELS;
        if (dragged) onRange(span(Math.min(anchor, time), Math.max(anchor, time)), time, Boolean(edge));
      };
      track.onpointerup = (up) => dragged || onPick(this.timeAt(up));
      track.onlostpointercapture = () => (track.onpointermove = track.onpointerup = null);
    };
    track.onwheel = (event) => {
      event.preventDefault();
      const [width, across] = [
        this.view.end - this.view.start,
        event.shiftKey ? event.deltaX || event.deltaY : event.deltaX,
      ];
      if (Math.abs(across) >= Math.abs(event.deltaY))
        this.setView(this.view.start + (across / track.clientWidth) * width, width);
      else this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
    };
    overview.onpointerdown = overview.onpointermove = (event) =>
      event.buttons === 1 && onPick(this.timeAt(event, span(0, this.duration)));
  }

  setView(start, width) {
    width = Math.min(Math.max(width, MIN_VIEW_SECONDS), this.duration);
    start = Math.min(Math.max(start, 0), this.duration - width);
    this.view = { start, end: start + width };
    this.draw();
  }

  zoom(factor, around = this.time) {
    const { start, end } = this.view;
    this.setView(around - (around - start) * factor, (end - start) * factor);
  }

  fit({ start, end }) {
    const margin = Math.max((end - start) / 2, 5);
    this.setView(start - margin, end - start + 2 * margin);
  }

  show(layers) {
    Object.assign(this.layers, layers);
    this.stale = true;
    this.draw();
  }

  showPlace(time, selection) {
    const [moved, width] = [time !== this.time, this.view.end - this.view.start];
    Object.assign(this, { time, selection });
    if (moved && (time < this.view.start || time > this.view.end)) this.setView(time - width / 4, width);
    const place = (element, { start, end }, view) => {
      const share = (seconds) => `${(100 * seconds) / (view.end - view.start)}%`;
      Object.assign(element.style, { left: share(start - view.start), width: share(end - start) });
    };
    place(this.playhead, { start: time, end: time }, this.view);
    place(this.chosen, selection, this.view);
    place(this.frame, this.view, span(0, this.duration));
  }

  draw() {
    const look = [this.track.clientWidth, getComputedStyle(this.track).color].join();
    if (this.stale || look !== this.look) this.paint(this.overview, span(0, this.duration), 4, 0);
    [this.stale, this.look] = [false, look];
    this.paint(this.detail, this.view, BAND, AXIS);
    this.showPlace(this.time, this.selection);
  }

  paint(canvas, view, band, axis) {
    const [{ report, layers }, width, height] = [this, canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const [pen, style, floor] = [canvas.getContext("2d"), getComputedStyle(canvas), height - axis - band];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    const ink = (name) => (pen.fillStyle = style.getPropertyValue(`--${name}`));
    const x = (time) => Math.round(((time - view.start) / (view.end - view.start)) * width);
    const box = ({ start, end }, top, tall, least = 1) =>
      pen.fillRect(x(start), top, Math.max(x(end) - x(start), least), tall);
    const boxes = (spans, colour, top, tall, words) => {
      for (const each of spans) {
        ink(colour);
        box(each, top, tall, 2);
        ink("card");
        if (axis && x(each.end) - x(each.start) > 7 * words.length) pen.fillText(words, x(each.start) + 4, top + 10);
      }
    };

    ink("wash");
    box(view, band, floor - band);
    // Higher levels are drawn last, so that a short one shows even where many windows share a pixel.
    const [windows, thresholds] = [within(report.windows, view), { none: 0, ...report.model.thresholds }];
    for (const [level, threshold] of Object.entries(thresholds)) {
      ink(level);
      for (const each of windows) if (each.score >= threshold) box(each, floor, (band - floor) * each.score);
    }
    const marks = within(layers.marks, view);
    boxes(
      report.gaps.flatMap((gap) => within([gap], view)),
      "unknown",
      band,
      floor - band,
      "not analysed",
    );
    boxes(within(layers.skips, view), "ink", 0, band - 1, "skipped");
    boxes(
      marks.filter((each) => each.verdict === "nonviolent"),
      "safe",
      floor + 1,
      band - 1,
      "harmless",
    );
    boxes(
      marks.filter((each) => each.verdict === "violent"),
      "high",
      floor + 1,
      band - 1,
      "violent",
    );
    if (!axis) return;
    ink("muted");
    for (let dash = 0; dash < width; dash += 7)
      pen.fillRect(dash, Math.round(floor + (band - floor) * thresholds[layers.level]), 3, 1);
    const step = TICK_SECONDS.find((seconds) => x(view.start + seconds) >= 70) ?? this.duration;
    for (let time = Math.ceil(view.start / step) * step; x(time) < width - 45; time += step) {
      pen.fillRect(x(time), height - axis, 1, 5);
      pen.fillText(clock(time, step < 1 ? 1 : 0), x(time) + 4, height - 3);
    }
  }
}
