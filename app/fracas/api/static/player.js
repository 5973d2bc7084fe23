// Plays the film's own clock from whatever there is: a local copy, else a clip, else stills.

import { clock, say } from "./dom.js";
import { at, firstAfter } from "./spans.js";

const [INTO_FRAME, CLIP_EDGE, RETRY_MS] = [0.005, 0.03, 3000];
const NOT_LOADED = "The preview could not be loaded. Trying again…";
const OTHER_TRACK =
  "If this file has several picture tracks, the browser may show another than the one that was analysed.";
const UNPLAYABLE =
  "This browser cannot play that file's format, so the previews are shown. An MP4 (H.264) copy would play.";
const SILENT =
  "This browser cannot play that file's sound. The preview clips have sound; close your copy to hear them.";

export class Player {
  time = 0;
  playing = false;
  local = null;
  source = undefined; // the local copy, a clip, or null for stills
  waiting = false; // for the video to load or seek; the clock stands still meanwhile
  failedAt = new Map();

  // `steer(time)` is asked at every frame, and returns where playback should be.
  constructor($, previews, facts, steer, onTime, signal) {
    const [video, image] = [$("video"), $("still")];
    Object.assign(this, {
      previews,
      facts,
      steer,
      onTime,
      video,
      image,
      closeCopy: $("close-copy"),
      note: $("player-note"),
      label: $("source"),
    });
    video.addEventListener("loadeddata", () => this.loaded(), { signal });
    video.addEventListener("seeked", () => this.source && this.settle(false), { signal });
    video.addEventListener("error", () => this.failed(), { signal });
    let last = performance.now();
    const frame = (now) => {
      if (signal.aborted) return;
      if (this.playing && !this.waiting) this.advance(Math.min(Math.max(now - last, 0) / 1000, 0.2));
      last = now;
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
    // No frames are drawn in a hidden tab, so nothing would keep playback in its place.
    document.addEventListener("visibilitychange", () => document.hidden && this.setPlaying(false), { signal });
    signal.addEventListener("abort", () => this.stop());
  }

  // With no source and no still wanted, whatever is still loading is dropped when it comes.
  stop() {
    if (this.local) URL.revokeObjectURL(this.local.url);
    clearTimeout(this.retry);
    this.source = this.still = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  open(file) {
    if (this.local) URL.revokeObjectURL(this.local.url);
    this.local = file && { start: 0, end: Infinity, url: URL.createObjectURL(file) };
    say(this.note, "");
    this.closeCopy.hidden = !file;
    this.seek(this.time);
  }

  setPlaying(playing) {
    this.playing = playing;
    if (playing && this.time >= this.facts.duration) this.seek(0);
    this.followPlaying();
    this.onTime(this.time);
  }

  followPlaying() {
    if (!this.playing || this.waiting || !this.source) this.video.pause();
    else this.video.play().catch((error) => error.name === "NotAllowedError" && this.source && this.setPlaying(false));
  }

  advance(seconds) {
    const { source, video } = this;
    const ended = source && (video.ended || source.start + video.currentTime >= source.end - CLIP_EDGE);
    let time = source ? Math.max(source.start + video.currentTime, this.time) : this.time + seconds;
    if (ended) time = source === this.local ? this.facts.duration : Math.max(time, source.end);
    const steered = this.steer(time);
    if (steered !== time || ended || this.sourceAt(time) !== source) return this.seek(steered);
    this.arrive(time);
  }

  sourceAt(time) {
    const clip = at(this.previews.clips, time + CLIP_EDGE);
    const usable = clip && !(performance.now() < this.failedAt.get(clip) + RETRY_MS);
    return time >= this.facts.duration ? null : (this.local ?? (usable ? clip : null));
  }

  seek(time) {
    this.time = Math.min(Math.max(time, 0), this.facts.duration);
    const source = this.sourceAt(this.time);
    if (source !== this.source) this.load(source);
    else if (source && this.video.readyState && this.loadedSource === source) this.position();
    this.arrive(this.time);
  }

  async load(source) {
    [this.source, this.loadedSource, this.video.hidden] = [source, null, true];
    this.settle(Boolean(source));
    if (!source) return;
    const url = source.url ?? (await this.previews.url(source));
    if (this.source !== source) return;
    if (!url) return this.failed();
    [this.video.src, this.loadedSource] = [url, source];
    const following = this.previews.clips[firstAfter(this.previews.clips, source.end)];
    if (following) this.previews.url(following);
  }

  loaded() {
    const { video, facts } = this;
    if (!this.source || this.loadedSource !== this.source) return;
    if (!video.videoWidth) return this.failed(); // it can play only the sound
    if (this.source === this.local && !this.local.checked) {
      this.local.checked = true;
      const hasSound = video.mozHasAudio ?? video.captureStream?.().getAudioTracks().length !== 0;
      // Some browsers count from the file's first timestamp, and some from zero.
      this.local.start = -Math.max(video.currentTime, video.seekable.length ? video.seekable.start(0) : 0);
      const differs =
        Number.isFinite(video.duration) && Math.abs(video.duration + this.local.start - facts.duration) > 2;
      const otherTrack = facts.tracks?.every((track) => track.index > 0);
      const length = `This file runs ${clock(video.duration)}, the analysed one ${clock(facts.duration)}. It may be another video.`;
      say(
        this.note,
        [differs && length, otherTrack && OTHER_TRACK, facts.has_audio && !hasSound && SILENT]
          .filter(Boolean)
          .join(" "),
      );
    }
    this.position();
  }

  position() {
    this.settle(true);
    this.video.currentTime = Math.max(this.time - this.source.start, 0) + INTO_FRAME;
  }

  settle(waiting) {
    this.waiting = waiting;
    if (!waiting) this.video.hidden = !this.source || this.loadedSource !== this.source;
    this.followPlaying();
    this.showStill();
  }

  failed() {
    if (!this.source) return;
    if (this.source === this.local) {
      this.open(null);
      say(this.note, UNPLAYABLE);
    } else {
      this.failedAt.set(this.source, performance.now());
      this.seek(this.time);
      this.retryLater();
    }
  }

  arrive(time) {
    this.time = Math.min(time, this.facts.duration);
    if (this.time === this.facts.duration) this.playing = false;
    this.showStill();
    this.onTime(this.time);
  }

  describe(still) {
    if (this.source) return this.source === this.local ? "Your copy" : "Preview clip";
    if (this.time >= this.facts.duration) return "The end";
    if (this.stillFailed || at(this.previews.clips, this.time)) return NOT_LOADED;
    return still ? "Stills only here" : "No picture here";
  }

  async showStill() {
    const still = this.video.hidden ? this.previews.stillAt(this.time) : undefined;
    this.label.textContent = this.describe(still);
    this.label.classList.toggle("error", this.label.textContent === NOT_LOADED);
    if (still === this.still) return;
    [this.still, this.image.hidden, this.stillFailed] = [still, true, false];
    const following = still && this.previews.stills[firstAfter(this.previews.stills, still.end)];
    const url = still && (await this.previews.url(still));
    if (!still || this.still !== still) return;
    if (url) Object.assign(this.image, { src: url, hidden: false });
    this.stillFailed = url === undefined;
    if (this.stillFailed) this.retryLater();
    else if (following && !this.source) this.previews.url(following);
  }

  retryLater() {
    this.showStill();
    clearTimeout(this.retry);
    this.retry = setTimeout(() => ((this.still = null), this.seek(this.time)), RETRY_MS + 100);
  }
}
