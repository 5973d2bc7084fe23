import { byId } from "./dom.js";

const KEY = "fracas-key";
let asking = null;

function authorization() {
  const key = sessionStorage.getItem(KEY);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

// Calls that are refused at the same time share one dialog.
function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-note").textContent = sessionStorage.getItem(KEY)
      ? "That key was not accepted."
      : "Ask its operator for one. It is kept until you close this tab.";
    byId("key").value = "";
    dialog.onclose = () => {
      if (byId("key").validity.valid) sessionStorage.setItem(KEY, byId("key").value.trim());
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

function refusal(status, body) {
  let message = `The service answered ${status}.`;
  try {
    message = JSON.parse(body).detail ?? message;
  } catch {
    // A proxy's error page is not JSON.
  }
  return Object.assign(new Error(message), { status });
}

export async function call(path, { json, ...options } = {}) {
  for (;;) {
    const headers = { ...authorization(), ...(json && { "Content-Type": "application/json" }) };
    const response = await fetch(path, { ...options, headers, body: json && JSON.stringify(json) }).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The service cannot be reached.");
    });
    if (response.ok) return response;
    if (response.status !== 401) throw refusal(response.status, await response.text());
    await askForKey();
  }
}

export const getJson = async (path, options) => (await call(path, options)).json();

// fetch cannot report an upload's progress.
export function upload(file, model, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `v1/jobs?${new URLSearchParams({ name: file.name, ...(model && { model }) })}`);
    const headers = { ...authorization(), "Content-Type": "application/octet-stream" };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    request.onerror = () => reject(new Error("The upload broke off. The file may be over a size limit."));
    request.onload = () =>
      request.status === 202 ? resolve(JSON.parse(request.response)) : reject(refusal(request.status, request.response));
    request.send(file);
  });
}

export async function download(path, fallbackName) {
  const response = await call(path);
  const name = response.headers.get("Content-Disposition")?.split("''")[1];
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name ? decodeURIComponent(name) : fallbackName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
