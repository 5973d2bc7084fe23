import { byId } from "./dom.js";

const KEY = "fracas-key";
const PATIENCE_MS = 45_000;
let asking = null;
let keysEntered = 0;
let identifying = null;

export let caller = null; // whose key is in use
export const keys = new EventTarget(); // "change" when that is someone else

function authorization() {
  const key = sessionStorage.getItem(KEY);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

// Calls that are refused at the same time share one dialog.
export function askForKey(refused = true) {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-note").textContent =
      refused && sessionStorage.getItem(KEY)
        ? "That key was not accepted."
        : "Ask the operator for one. It is kept until you close this tab.";
    byId("key").value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(KEY, byId("key").value.trim());
      asking = null;
      identifying = null;
      keysEntered++;
      resolve();
      identify().catch(() => {}); // whatever needs it asks again
    };
    dialog.showModal();
  });
  return asking;
}

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));

export function identify() {
  identifying ??= getJson("v1/caller").then(
    (found) => {
      const changed = found.name !== caller?.name || found.reviews_only !== caller.reviews_only;
      caller = found;
      if (changed) keys.dispatchEvent(new Event("change"));
      return found;
    },
    (error) => ((identifying = null), Promise.reject(error)),
  );
  return identifying;
}

const passing = (message) => Object.assign(new Error(message), { passing: true });

function refusal(status, body) {
  let message = `The service answered ${status}.`;
  try {
    message = JSON.parse(body).detail ?? message;
  } catch {
    // A proxy's error page is not JSON.
  }
  return Object.assign(new Error(message), { status, passing: status >= 500 || status === 408 || status === 429 });
}

// The body is read here too, so that an answer that breaks off counts as one that never came.
// A call made `as` someone is never sent with another's key.
export async function call(path, { json, signal, as, read = (response) => response.blob(), ...options } = {}) {
  for (;;) {
    const before = keysEntered;
    if (as && (await identify()).name !== as) throw Object.assign(passing(`It needs the key of ${as}.`), { as });
    if (before !== keysEntered) continue;
    const headers = { ...authorization(), ...(json && { "Content-Type": "application/json" }) };
    const patience = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]);
    let response, body;
    try {
      response = await fetch(path, { ...options, headers, signal: patience, body: json && JSON.stringify(json) });
      body = await (response.ok ? read(response) : response.text());
    } catch {
      signal?.throwIfAborted();
      throw passing("The service cannot be reached.");
    }
    signal?.throwIfAborted();
    if (response.ok) return { body, headers: response.headers };
    if (response.status !== 401) throw refusal(response.status, body);
    if (before === keysEntered) await askForKey();
  }
}

export const getText = async (path, options) => (await call(path, { ...options, read: (each) => each.text() })).body;
export const getJson = async (path, options) => JSON.parse(await getText(path, options));
export const getObjectUrl = async (path, options) => URL.createObjectURL((await call(path, options)).body);

// fetch cannot report an upload's progress.
function post(path, file, headers, onProgress, signal) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    request.onloadend = () => resolve(request);
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

export async function upload(file, query, key, onProgress, signal) {
  for (;;) {
    const headers = { ...authorization(), "Content-Type": "application/octet-stream", "Idempotency-Key": key };
    const before = keysEntered;
    signal.throwIfAborted();
    const { status, response } = await post(`v1/jobs?${new URLSearchParams(query)}`, file, headers, onProgress, signal);
    signal.throwIfAborted();
    if (status === 202) return JSON.parse(response);
    if (status && status !== 401) throw refusal(status, response);
    // A refusal in mid-upload can reach a browser as a broken connection, so ask what the matter is.
    await call("v1/caller", { signal });
    if (before === keysEntered) throw passing("The upload broke off.");
  }
}

export async function download(path, fallbackName) {
  const { body, headers } = await call(path);
  const name = headers.get("Content-Disposition")?.split("''")[1];
  const href = URL.createObjectURL(new Blob([body], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), {
    href,
    download: name ? decodeURIComponent(name) : fallbackName,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
