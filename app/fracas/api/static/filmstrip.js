// The stills around the playhead, side by side, for finding what the model has missed.

import { button, clock, element, showRows } from "./dom.js";
import { firstAfter } from "./spans.js";

const [CELLS, RETRY_MS] = [9, 3000];
const middle = (still) => (still.start + still.end) / 2;

export class Filmstrip {
  first = null;
  current = 0;

  constructor($, previews, onPick) {
    Object.assign(this, { list: $("stills"), previews, onPick });
    const steps = { "still-before": -1, "still-after": 1, "stills-before": -CELLS, "stills-after": CELLS };
    for (const [id, count] of Object.entries(steps)) $(id).onclick = () => this.step(count);
  }

  step(count) {
    const { stills } = this.previews;
    const still = stills[Math.min(Math.max(this.current + count, 0), stills.length - 1)];
    if (still) this.onPick(middle(still));
  }

  // It turns a page when the playhead leaves it, since a strip that slides cannot be read.
  show(time) {
    const { stills } = this.previews;
    this.current = Math.min(firstAfter(stills, time), stills.length - 1);
    if (this.first === null || this.current < this.first || this.current >= this.first + CELLS) {
      const wanted = this.current === this.first - 1 ? this.current - CELLS + 1 : this.current;
      this.first = Math.max(Math.min(wanted, stills.length - CELLS), 0);
      showRows(this.list, stills.slice(this.first, this.first + CELLS), (still) => this.cell(still));
    }
    [...this.list.children].forEach((cell, index) => (cell.ariaCurrent = this.first + index === this.current));
  }

  cell(still) {
    const cell = button(element("span", {}, clock(middle(still), 1)), () => this.onPick(middle(still)));
    const load = async () => {
      const src = await this.previews.url(still);
      if (src) cell.prepend(element("img", { src, alt: "" }));
      else if (src === undefined) setTimeout(() => cell.isConnected && load(), RETRY_MS);
    };
    load();
    return element("li", {}, Object.assign(cell, { tabIndex: -1 }));
  }
}
