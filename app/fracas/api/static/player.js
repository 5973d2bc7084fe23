import { byId, clock } from "./dom.js";

export const localFiles = new Map(); // by job id, for as long as the page is open
const LOOK_AHEAD_SECONDS = 0.05;
const UNPLAYABLE =
  "This browser cannot play that file's format. The ranking and the skip lists are not affected: " +
  "download the mpv list to watch it with skips, or open an MP4 (H.264) copy here.";

export class Player {
  skips = [];

  constructor(jobId, expected, onTime, signal) {
    const video = (this.video = byId("video"));
    const note = byId("player-note");
    this.onTime = onTime;
    this.preview = byId("preview");

    const say = (text) => Object.assign(note, { textContent: text, hidden: !text });
    const open = (file) => {
      if (!file) return;
      localFiles.set(jobId, file);
      URL.revokeObjectURL(video.src);
      video.src = URL.createObjectURL(file);
    };
    video.onerror = () => {
      video.hidden = true;
      say(UNPLAYABLE);
    };
    video.onloadedmetadata = () => {
      if (!video.videoWidth) return video.onerror(); // it can play only the sound
      video.hidden = false;
      const differs = Number.isFinite(video.duration) && Math.abs(video.duration - expected.duration) > 2;
      say(differs ? `This file runs ${clock(video.duration)}, the analysed one ${clock(expected.duration)}.` : "");
    };
    // timeupdate alone comes only four times a second, which would show the start of a skip.
    const follow = () => {
      this.keepUp();
      if (!video.paused) requestAnimationFrame(follow);
    };
    video.onplay = follow;
    video.ontimeupdate = video.onseeking = () => this.keepUp();
    this.preview.onchange = () => this.keepUp();
    byId("local").onchange = ({ target }) => open(target.files[0]);
    addEventListener("drop", (event) => open(event.dataTransfer.files[0]), { signal });
    signal.addEventListener("abort", () => URL.revokeObjectURL(video.src));
    open(localFiles.get(jobId));
  }

  keepUp() {
    const { video } = this;
    const time = video.currentTime;
    const inside = ([start, end]) => start - LOOK_AHEAD_SECONDS <= time && time < Math.min(end, video.duration) - 0.01;
    const skip = this.preview.checked && this.skips.find(inside);
    if (skip) video.currentTime = skip[1];
    this.onTime(video.currentTime);
  }

  jumpTo(time) {
    this.preview.checked = false; // or a flagged shot would be skipped at once
    this.onTime(time);
    if (this.video.hidden) return;
    this.video.currentTime = time + 0.005; // past the rounding, onto the shot's own first frame
    this.video.play().catch(() => {}); // a later jump interrupts an earlier play()
  }
}
