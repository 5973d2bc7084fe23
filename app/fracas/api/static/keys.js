// A key does what the button that names it does.

export function listenForKeys(signal) {
  function target(event) {
    if (event.altKey || event.target.closest?.("dialog, input[type=text]")) return null;
    // On a layout without Latin letters, a key's place says which is meant.
    const letter = /^[\x20-\x7e]$/.test(event.key) || !event.code.startsWith("Key") ? event.key : event.code.slice(3);
    const name = { " ": "space", "=": "+" }[letter] ?? letter.toLowerCase();
    if (name === "space" && event.target.matches?.("select, summary")) return null;
    if ((event.ctrlKey || event.metaKey) && (name !== "z" || event.shiftKey)) return null;
    const named = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    return named(name) ?? named(event.code.replace("Digit", "")); // some layouts give digits only with Shift
  }
  function onKey(event) {
    // Enter and Esc give the keys back to the desk. Leaving the field makes it count.
    if (["Enter", "Escape"].includes(event.key) && event.target.matches?.("input[type=text]")) event.target.blur();
    const button = target(event);
    if (!button) return;
    event.preventDefault(); // on the way up too, or Space would also click the button that has the focus
    if (event.type === "keyup" || button.disabled || (event.repeat && !("repeats" in button.dataset))) return;
    button.dispatchEvent(new MouseEvent("click", { shiftKey: event.shiftKey }));
  }
  for (const type of ["keydown", "keyup"]) addEventListener(type, onKey, { signal });
}
