import { call } from "./api.js";
import { byId, fromTemplate, range } from "./dom.js";

const PAGE_SIZE = 25; // only one page is in the document, however long the film

export class ShotList {
  page = 0;
  selected = -1;
  rows = new Map();
  pictures = new Map();

  constructor(jobPath, shots, handlers, signal) {
    Object.assign(this, { jobPath, shots, handlers, signal });
    byId("previous").onclick = () => this.turnTo(this.page - 1);
    byId("next").onclick = () => this.turnTo(this.page + 1);
    byId("reveal").onchange = ({ target }) => byId("shots").classList.toggle("revealed", target.checked);
    addEventListener("keydown", (event) => this.onKey(event), { signal });
    signal.addEventListener("abort", () => this.pictures.forEach((url) => url.then(URL.revokeObjectURL)));
    this.showPage(0);
  }

  turnTo(page) {
    this.showPage(page);
    byId("shots").firstElementChild.scrollIntoView({ block: "nearest" });
  }

  showPage(page) {
    this.page = page;
    const first = page * PAGE_SIZE;
    const shots = this.shots.slice(first, first + PAGE_SIZE);
    this.rows = new Map(shots.map((shot) => [shot, this.makeRow(shot)]));
    byId("shots").replaceChildren(...this.rows.values());
    byId("page").textContent = `${first + 1}–${first + shots.length} of ${this.shots.length}`;
    byId("previous").disabled = page === 0;
    byId("next").disabled = first + PAGE_SIZE >= this.shots.length;
    this.mark();
  }

  makeRow(shot) {
    const row = fromTemplate("shot").firstElementChild;
    const part = (selector) => row.querySelector(selector);
    part(".when").textContent = `${shot.rank}. ${range(shot)}`;
    part(".badge").textContent = part(".badge").dataset.tone = shot.level;
    part(".score").textContent = shot.score.toFixed(2);
    part(".reasons").textContent = shot.reasons.join(", ");
    part(".jump").onclick = () => this.jump(shot.rank - 1);
    part(".thumb").onclick = () => (part(".thumb").ariaPressed = part(".thumb").ariaPressed !== "true");
    for (const button of row.querySelectorAll("[data-verdict]")) {
      button.onclick = () => this.judge(shot, shot.verdict === button.dataset.verdict ? null : button.dataset.verdict);
    }
    this.picture(shot).then((url) => url && (part("img").src = url));
    return row;
  }

  // Fetched by script because an <img> cannot send the key. A shot without picture has none.
  picture({ index }) {
    if (!this.pictures.has(index)) {
      const response = call(`${this.jobPath}/shots/${index}/thumbnail`, { signal: this.signal, priority: "low" });
      this.pictures.set(index, response.then((each) => each.blob()).then(URL.createObjectURL, () => null));
    }
    return this.pictures.get(index);
  }

  mark() {
    for (const [shot, row] of this.rows) {
      row.ariaCurrent = shot.rank - 1 === this.selected;
      for (const button of row.querySelectorAll("[data-verdict]")) button.ariaPressed = shot.verdict === button.dataset.verdict;
    }
  }

  select(position) {
    this.selected = position;
    const page = Math.floor(position / PAGE_SIZE);
    if (page === this.page) this.mark();
    else this.showPage(page);
  }

  selectAt(time) {
    const position = this.shots.findIndex((shot) => shot.start <= time && time < shot.end);
    if (position < 0) return;
    this.select(position);
    this.rows.get(this.shots[position]).querySelector(".jump").focus({ preventScroll: true });
  }

  jump(position) {
    const shot = this.shots[position];
    if (!shot) return;
    this.select(position);
    this.rows.get(shot).querySelector(".jump").focus();
    this.handlers.onSelect(shot);
  }

  async judge(shot, verdict) {
    await this.handlers.onVerdict(shot, verdict);
    shot.verdict = verdict;
    this.mark();
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.("dialog")) return;
    // The row with the focus is the one meant; failing that, the selected one if it is on this page.
    const focused = [...this.rows].find(([, row]) => row.contains(event.target))?.[0];
    const shot = this.shots[this.selected];
    const meant = focused ?? (this.rows.has(shot) ? shot : null);
    const position = meant ? meant.rank - 1 : this.page * PAGE_SIZE - 1;
    const actions = {
      j: () => this.jump(position + 1),
      k: () => this.jump(position - 1),
      v: () => meant && this.judge(meant, "violent"),
      h: () => meant && this.judge(meant, "nonviolent"),
      u: () => meant && this.judge(meant, null),
      p: () => meant && this.rows.get(meant).querySelector(".thumb").click(),
    };
    actions[event.key.toLowerCase()]?.();
  }
}
