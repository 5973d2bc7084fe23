// The list of titles. What it shows is all in the address.

import { getJson, getObjectUrl } from "./api.js";
import { goOn } from "./desks.js";
import { element, moment, showRows, showView } from "./dom.js";
import { decisionBadges, group, stateBadges } from "./facts.js";
import { action, persistently, repeatedly } from "./problems.js";
import { sendFiles } from "./uploads.js";

const [PAGE_SIZE, MAX_LIMIT, REFRESH_MS, TYPING_MS] = [50, 500, 2000, 200];
const PLACE = "fracas-queue";

export const queueAddress = () => sessionStorage.getItem(PLACE) ?? "#/";

function queryOf(view) {
  const { q, decision, uncut, policy, state, sort = "attention" } = Object.fromEntries(view);
  const asked = {
    q,
    decision,
    uncut,
    policy: (decision || uncut) && policy,
    sort,
    ...Object.fromEntries(new URLSearchParams(state)),
  };
  return Object.fromEntries(Object.entries(asked).filter(([, value]) => value));
}

async function fetchTitles(view, count, signal) {
  const titles = new Map();
  let cursor = null;
  do {
    const limit = Math.min(count - titles.size, MAX_LIMIT);
    const page = await getJson(
      `v1/titles?${new URLSearchParams({ ...queryOf(view), limit, ...(cursor && { cursor }) })}`,
      { signal },
    );
    for (const title of page.titles) titles.set(title.id, title);
    cursor = page.next_cursor;
  } while (cursor && titles.size < count);
  return { titles: [...titles.values()], more: Boolean(cursor) };
}

export const queueQuery = () => new URLSearchParams(queryOf(new URLSearchParams(queueAddress().split(/\?(.*)/)[1])));

function thumbnails(signal) {
  const urls = new Map();
  const load = async (frame) => {
    const path = `v1/jobs/${frame.dataset.job}/thumbnail`;
    if (!urls.has(path))
      urls.set(
        path,
        getObjectUrl(path, { signal, priority: "low" }).catch(() => void urls.delete(path)),
      );
    const src = await urls.get(path);
    if (src) frame.replaceChildren(element("img", { src, alt: "" }));
  };
  const observer = new IntersectionObserver((entries) =>
    entries.forEach((each) => each.isIntersecting && load(each.target)),
  );
  signal.addEventListener(
    "abort",
    () => (observer.disconnect(), urls.forEach((url) => url.then((each) => each && URL.revokeObjectURL(each)))),
  );
  return (jobId) => {
    const frame = element("span", { className: "thumb" });
    frame.dataset.job = jobId;
    if (jobId) observer.observe(frame);
    return frame;
  };
}

function titleRow(title, thumbnail) {
  const facts = [title.reference, moment(title.created_at)].filter(Boolean).join(" · ");
  const words = element(
    "span",
    { className: "words" },
    element("strong", {}, title.name),
    element("span", {}, title.advisory?.text ?? title.error?.detail ?? ""),
    element("span", { className: "muted" }, facts),
  );
  const badges = element("span", { className: "badges" }, group(decisionBadges(title)), group(stateBadges(title)));
  return element(
    "li",
    {},
    element("a", { href: `#/titles/${title.id}` }, thumbnail(title.analysis_job_id), words, badges),
  );
}

export async function showQueue(view, signal) {
  const choices = () => Promise.all(["v1/models", "v1/policies"].map((path) => getJson(path, { signal })));
  const [{ models }, { policies }] = await persistently(choices, signal);
  const $ = showView("queue");
  const [form, thumbnail, place] = [$("find"), thumbnails(signal), history.state?.scrollY];
  $("model").append(...models.map((model) => element("option", { selected: model.default }, model.name)));
  form.policy.append(...policies.map((policy) => element("option", {}, policy.name)));
  for (const field of form.elements) if (view.has(field.name)) field.value = view.get(field.name);
  $("upload").onchange = ({ target }) => (sendFiles(target.files), (target.value = ""));
  $("begin").onclick = action(async () => {
    if (!(await goOn(null, signal))) throw new Error("No title here waits for a person, or others have them open.");
  });

  let [shown, latest, typing] = [Number(view.get("shown")) || PAGE_SIZE, 0, null];
  async function refresh() {
    const turn = ++latest;
    const filled = [...new FormData(form)].filter(
      ([name, value]) => value && !(name === "sort" && value === "attention"),
    );
    view = new URLSearchParams(shown > PAGE_SIZE ? [...filled, ["shown", shown]] : filled);
    signal.throwIfAborted();
    const address = view.size ? `#/?${view}` : "#/";
    if (/^#\/\w/.test(location.hash)) return; // a link has just been followed
    if (location.hash !== address) history.replaceState(history.state, "", address);
    sessionStorage.setItem(PLACE, address);
    form.policy.hidden = !form.decision.value && !form.uncut.value;
    const { titles, more } = await fetchTitles(view, shown, signal);
    if (turn !== latest || signal.aborted) return;
    showRows($("titles"), titles, (title) => titleRow(title, thumbnail));
    $("no-titles").hidden = titles.length > 0;
    $("more").hidden = !more;
    $("more").onclick = () => ((shown = titles.length + PAGE_SIZE), persistently(refresh, signal));
  }
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    clearTimeout(typing);
    shown = PAGE_SIZE;
    typing = setTimeout(() => persistently(refresh, signal), TYPING_MS);
  };
  signal.addEventListener("abort", () => clearTimeout(typing));
  await persistently(refresh, signal);
  scrollTo(0, place ?? 0);
  const remember = () => history.replaceState({ scrollY }, "");
  $("titles").addEventListener("click", remember);
  addEventListener("scrollend", remember, { signal });
  await repeatedly(refresh, REFRESH_MS, signal);
}
