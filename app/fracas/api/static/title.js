// A title's page: it loads the analysis in force, and keeps up with the service and other reviewers.

import { download, getJson, getText } from "./api.js";
import { Desk } from "./desk.js";
import { byId, clock, element, pause, press, range, showRows, showView } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { Previews } from "./previews.js";
import { action, persistently, repeatedly, setProblem } from "./problems.js";
import { WORDS, saves, unsavedOf } from "./saving.js";
import { SignOff } from "./signoff.js";
import { Verdicts } from "./verdicts.js";

const [REFRESH_MS, LEVEL] = [2000, "fracas-level"];
const parseEdl = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" ").map(Number))
    .map(([start, end]) => ({ start, end }));

export async function showTitle(id, view, signal) {
  const get = (path) => persistently(() => getJson(path, { signal }), signal);
  const title = await get(`v1/titles/${id}`);
  const jobPath = title.analysis_job_id && `v1/jobs/${title.analysis_job_id}`;
  const loaded = jobPath && (await Promise.all([get(`${jobPath}/report`), get(`${jobPath}/previews`)]));
  showView("title", title.name);
  byId("name").textContent = title.name;
  byId("facts").textContent = title.reference;
  if (!loaded) document.querySelectorAll(".analysis").forEach((each) => each.remove());
  const analysis = loaded && showAnalysis(title, jobPath, ...loaded, view, signal);

  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    const now = await getJson(`v1/titles/${id}`, { signal });
    if (turn !== latest || signal.aborted) return;
    if (now.analysis_job_id !== title.analysis_job_id) return dispatchEvent(new Event("reroute"));
    signOff.show(now);
    await analysis?.refresh(now);
  }
  const signOff = new SignOff(title, () => analysis?.doubts() ?? [], refresh, signal);
  signOff.show(title);
  listenForKeys(signal);
  saves.addEventListener("saved", () => setTimeout(() => unsavedOf(id).length || persistently(refresh, signal)), {
    signal,
  });
  await repeatedly(refresh, REFRESH_MS, signal);
}

function showAnalysis(title, jobPath, report, index, view, signal) {
  const { video, model, gaps } = report;
  const facts = [
    title.reference,
    clock(video.duration),
    `${video.width}×${video.height}`,
    !video.has_audio && "no sound",
    `model ${model.name}`,
  ];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  byId("gaps").hidden = !gaps.length;

  const shots = report.shots.toSorted((a, b) => a.index - b.index);
  const verdicts = new Verdicts(title, showVerdicts, signal);
  const desk = new Desk(report, shots, new Previews(jobPath, index, shots, signal), verdicts, signal);
  let hadUnsaved = false;
  function showVerdicts() {
    desk.showScenes();
    const unsaved = unsavedOf(title.id);
    if (hadUnsaved && !unsaved.length) setProblem("action", "");
    hadUnsaved = unsaved.length > 0;
    const state = unsaved.some((entry) => entry.fault)
      ? "Failed to save"
      : unsaved.length
        ? "Saving…"
        : verdicts.savedCount
          ? "Saved"
          : "";
    Object.assign(byId("saved"), { className: state.startsWith("Failed") ? "fault" : "muted", textContent: state });
    byId("unapplied").hidden = !verdicts.unapplied.length;
    showRows(byId("unapplied-list"), verdicts.unapplied, (each) =>
      element("li", {}, `${range(each)}: ${WORDS[each.verdict]}`),
    );
  }

  // Skips come from the service, so what is shown and played is what is downloaded.
  let [level, skipsOf, changedAt] = [null, null, title.updated_at];
  async function fetchSkips() {
    const wanted = `${level} ${changedAt}`;
    if (wanted === skipsOf) return;
    const skips = parseEdl(await getText(`${jobPath}/report?format=edl&min_level=${level}`, { signal }));
    if (wanted === `${level} ${changedAt}` && !signal.aborted) (desk.setSkips(skips), (skipsOf = wanted));
  }
  function setLevel(chosen) {
    localStorage.setItem(LEVEL, (level = chosen));
    history.replaceState(null, "", `#/titles/${title.id}?level=${level}`);
    press(byId("levels").children, level);
    desk.setLevel(level);
    persistently(fetchSkips, signal);
  }
  for (const each of byId("levels").children) each.onclick = () => setLevel(each.value);
  setLevel(
    [view.get("level"), localStorage.getItem(LEVEL), "low"].find((each) => Object.hasOwn(model.thresholds, each)),
  );
  desk.scenes.length ? desk.choose(desk.scenes[0]) : desk.goTo(0);

  byId("local").onchange = ({ target }) =>
    target.files.length && (desk.player.open(target.files[0]), (target.value = ""));
  byId("close-copy").onclick = () => desk.player.open(null);
  byId("downloads").onclick = action(async ({ target }) => {
    if (!target.value) return;
    while (unsavedOf(title.id).length) {
      if (unsavedOf(title.id).some((entry) => entry.fault))
        throw new Error("Some verdicts are not saved yet, so the file would lack them.");
      await pause(100);
    }
    await download(
      target.value === "labels"
        ? `v1/labels?title=${title.id}`
        : `${jobPath}/report?format=${target.value}&min_level=${level}`,
      "report.json",
    );
  });

  return {
    refresh: (now) => ((changedAt = now.updated_at), Promise.all([verdicts.fetch(), fetchSkips()])),
    doubts: () =>
      [
        gaps.length && "Part of this video was not analysed.",
        desk.open && `${desk.open} of its scenes are not judged.`,
      ].filter(Boolean),
  };
}
