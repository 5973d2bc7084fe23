import { call, download, getJson } from "./api.js";
import { badge, byId, clock, element, length, range, showProblem, showView } from "./dom.js";
import { Player, localFiles } from "./player.js";
import { ShotList } from "./shots.js";
import { Timeline } from "./timeline.js";

function showFacts(job, { video, shots, model, gaps }) {
  byId("name").textContent = video.name;
  const sound = video.has_audio ? null : "no sound";
  const facts = [job.reference, clock(video.duration), `${video.width}×${video.height}`, sound, `${shots.length} shots`];
  byId("facts").textContent = [...facts, `model ${model.name}`].filter(Boolean).join(" · ");
  byId("gaps").hidden = !gaps.length;
  byId("gap-list").append(...gaps.map((gap) => element("li", {}, `${range(gap)}: ${gap.reason}`)));
}

function showScenes({ summary, scenes }, jumpTo) {
  byId("flagged").textContent = length(summary.flagged_seconds);
  byId("scene-count").textContent = scenes.length;
  byId("level").replaceChildren(badge(summary.level));
  const buttons = scenes.map((scene) => {
    const label = [`${clock(scene.start)} – ${clock(scene.end)}`, ...scene.reasons.slice(0, 1)].join(" ");
    return Object.assign(badge(label, scene.level, "button"), { onclick: () => jumpTo(scene.start) });
  });
  byId("scenes").replaceChildren(...buttons);
}

const parseEdl = (text) => text.split("\n").filter(Boolean).map((line) => line.split(" ").map(Number));

export async function showReview(job, signal) {
  const path = `v1/jobs/${job.id}`;
  const report = await getJson(`${path}/report`, { signal });
  showView("review", report.video.name);
  showFacts(job, report);

  const level = () => document.querySelector("[name=level]:checked").value;
  const reportPath = (query) => `${path}/report?${new URLSearchParams({ min_level: level(), ...query })}`;
  const timeline = new Timeline(report, jumpTo, signal);
  const player = new Player(job.id, report.video, (time) => timeline.showPlayhead(time), signal);
  const shots = new ShotList(path, report.shots, { onSelect: (shot) => player.jumpTo(shot.start), onVerdict }, signal);

  function jumpTo(time) {
    shots.selectAt(time);
    player.jumpTo(time);
  }

  // Scenes and skips come from the service, so what is shown and previewed is what is downloaded.
  let latest = 0;
  async function refresh() {
    const [turn, chosen] = [++latest, level()];
    const edl = call(reportPath({ format: "edl" }), { signal }).then((response) => response.text());
    const [brief, skips] = await Promise.all([getJson(reportPath({ top: 1 }), { signal }), edl]);
    if (turn !== latest) return;
    showProblem("");
    showScenes(brief, jumpTo);
    timeline.show(brief.scenes, chosen);
    player.skips = parseEdl(skips);
  }

  // Verdicts are saved in the order given, and a download waits for them.
  let saved = Promise.resolve();
  function onVerdict(shot, verdict) {
    const saving = saved.then(() => call(`${path}/shots/${shot.index}/verdict`, { method: "PUT", json: { verdict } }));
    saved = saving.catch(() => {});
    saving.then(refresh, () => {});
    return saving;
  }

  byId("levels").onchange = refresh;
  byId("downloads").onclick = async ({ target }) => {
    await saved;
    if (target.id === "labels") await download(`v1/labels?job=${job.id}`);
    else if (target.dataset.format) await download(reportPath({ format: target.dataset.format }), "report.json");
  };
  byId("delete").onclick = async () => {
    if (!confirm("Delete this report, its thumbnails and its verdicts?")) return;
    await call(path, { method: "DELETE" });
    localFiles.delete(job.id);
    location.hash = "#/";
  };
  showScenes(report, jumpTo);
  await refresh();
}
