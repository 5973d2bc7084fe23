// All that has been done to a title, newest first. It is fetched only while it is on show.

import { getJson } from "./api.js";
import { button, element, moment, range, showRows } from "./dom.js";
import { action, persistently } from "./problems.js";
import { wordFor } from "./saving.js";

const PAGE_SIZE = 200;
const listed = (decisions, word) => Object.entries(decisions).map(([policy, each]) => `${policy}: ${word(each)}`);
const source = ({ location, version }) => [location, version].filter(Boolean).join(", ");

const DESCRIBE = {
  video: (event) => `Sent ${event.name}`,
  rescore: () => "Queued a re-score",
  analysis: (event) => [`Analysis ${event.status}`, `model ${event.model.name}`, source(event.source)],
  deletion: () => "Deleted a job",
  verdict: (event) =>
    event.verdict ? `Marked ${range(event)} ${wordFor(event)}` : `Withdrew the verdicts on ${range(event)}`,
  "sign-off": (event) => ["Signed off", ...listed(event.decisions, (choice) => choice ?? "by policy")],
  withdrawal: (event) => `Withdrew no. ${event.withdraws}`,
  decisions: (event) => listed(event.decisions, (each) => `${each.decision}, uncut ${each.uncut}`),
};

export class History {
  events = []; // the newest that there are, without a hole

  constructor($, title, withdraw, signal) {
    Object.assign(this, { $, title, withdraw, signal, from: Math.max(title.revision - PAGE_SIZE, 0) });
    const refresh = () => persistently(() => this.refresh(this.title), signal);
    $("history").ontoggle = refresh;
    $("earlier-events").onclick = () => ((this.from = Math.max(this.from - PAGE_SIZE, 0)), refresh());
  }

  async refresh(title) {
    const { $, from, signal } = this;
    this.title = title;
    if (!$("history").open) return;
    const events = this.events[0]?.revision === from + 1 ? [...this.events] : [];
    while (from + events.length < title.revision) {
      const query = new URLSearchParams({ cursor: from + events.length, limit: 500 });
      events.push(...(await getJson(`v1/titles/${title.id}/history?${query}`, { signal })).events);
    }
    this.events = events;
    const withdrawn = new Set(events.map((event) => event.withdraws));
    const rows = events.map((event) => ({ ...event, withdrawn: withdrawn.has(event.revision) }));
    showRows($("events"), rows.reverse(), (event) => this.row(event));
    $("earlier-events").hidden = !from;
  }

  row(event) {
    const words = [DESCRIBE[event.type]?.(event) ?? event.type, event.note && `“${event.note}”`];
    const withdraw = button(
      "Withdraw",
      action(() => this.withdraw(event)),
    );
    return element(
      "li",
      {},
      element("span", { className: "muted" }, `${event.revision}. ${moment(event.at)} · ${event.by ?? "Fracas"}`),
      element(event.withdrawn ? "s" : "span", {}, words.flat().filter(Boolean).join(" · ")),
      ...(event.type === "sign-off" && !event.withdrawn ? [withdraw] : []),
    );
  }
}
