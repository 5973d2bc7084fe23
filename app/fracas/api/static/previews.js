// A job's clips and stills, fetched by script because a <video> or <img> cannot send the key.

import { getObjectUrl } from "./api.js";
import { at } from "./spans.js";

const KEPT = 60;

export class Previews {
  urls = new Map();

  constructor(jobPath, { clips, stills }, shots, signal) {
    Object.assign(this, { shots, signal });
    const numbered = (spans, kind) =>
      spans.map((each, number) => ({ ...each, path: `${jobPath}/previews/${kind}/${number}` }));
    const thumbnails = () =>
      shots.map(({ start, end, index }) => ({ start, end, path: `${jobPath}/shots/${index}/thumbnail` }));
    this.clips = numbered(clips, "clips");
    this.stills = stills.length ? numbered(stills, "stills") : thumbnails();
    signal.addEventListener("abort", () => [...this.urls.keys()].forEach((path) => this.forget(path)));
  }

  stillAt(time) {
    return at(this.shots, time) && at(this.stills, time);
  }

  // Resolves to null if there is none, and to undefined if it cannot be had for now.
  url({ path }) {
    const url =
      this.urls.get(path) ??
      getObjectUrl(path, { signal: this.signal }).catch((error) =>
        error.status === 404 ? null : void this.urls.delete(path),
      );
    this.urls.delete(path);
    this.urls.set(path, url);
    if (this.urls.size > KEPT) this.forget(this.urls.keys().next().value);
    return url;
  }

  forget(path) {
    this.urls.get(path).then((url) => url && URL.revokeObjectURL(url));
    this.urls.delete(path);
  }
}
