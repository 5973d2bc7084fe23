// What a reviewer has chosen and typed for a sign-off. It outlasts a re-score and a reload.

import { caller } from "./api.js";

export class Draft {
  chosen = {}; // by policy
  note = "";
  replaced = false; // whether another video has come since the reviewer first opened the title

  constructor(title) {
    this.key = `fracas-draft ${caller.name} ${title.id}`;
    Object.assign(this, JSON.parse(sessionStorage.getItem(this.key)));
  }

  change(changes) {
    sessionStorage.setItem(this.key, JSON.stringify(Object.assign(this, changes)));
  }

  discard() {
    sessionStorage.removeItem(this.key);
  }

  // Only a block outlasts a change in what there is to see: another video, or the end of its job.
  follow({ video_id, advisory, status }) {
    const seen = `${video_id} ${advisory ? "analysed" : status}`;
    if (seen === this.seen) return;
    const chosen = Object.fromEntries(Object.entries(this.chosen).filter(([, choice]) => choice === "block"));
    const isOther = Boolean(this.seen) && !this.seen.startsWith(video_id);
    this.change({ seen, chosen, ...(isOther && { replaced: true, note: "" }) });
  }
}
