// @ts-check

/**
 * Calls a handler for the events that start in an element matching a selector.
 * @template {Element} T
 * @param {string} type
 * @param {string} selector
 * @param {(element: T, event: Event) => void} handler
 * @param {boolean} [first] to run before htmx does
 */
function on(type, selector, handler, first = false) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handler(/** @type {T} */ (element), event);
  }, first);
}

/** @param {string} message */
function warn(message) {
  const note = Object.assign(document.createElement("p"), { className: "note bad", role: "alert", textContent: message });
  document.getElementById("alerts")?.replaceChildren(note);
  note.scrollIntoView({ block: "nearest" });
}

// A token and a notice are for one showing, not for the history or a bookmark.
const address = new URL(location.href);
if (address.searchParams.has("once") || address.searchParams.has("done")) {
  address.searchParams.delete("once");
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

// Forms

/** @type {HTMLElement | null} */ (document.querySelector("[aria-invalid=true]"))?.focus();

on("submit", "form[method=post]", (form) => form.querySelector("button")?.setAttribute("aria-busy", "true"));

addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("button[aria-busy]")) button.removeAttribute("aria-busy");
});

on("keydown", "a[role=button]", (/** @type {HTMLElement} */ link, event) => {
  if (event instanceof KeyboardEvent && event.key === " ") {
    event.preventDefault();
    link.click();
  }
});

on("htmx:beforeRequest", "form, input", () => document.querySelector("#alerts .bad")?.remove());

on("htmx:sendError", "*", (element) => warn(element.closest(".upload")
  ? "The file could not be sent. If you have changed it since choosing it, choose it again."
  : "The server cannot be reached. Check your connection and try again."));

// The tree

on("click", ".twisty[aria-expanded=true]", (twisty, event) => {
  event.preventDefault();
  event.stopPropagation();
  const row = /** @type {HTMLElement} */ (twisty.closest("tr"));
  /** @param {Element | null} other */
  const isUnder = (other) => other instanceof HTMLElement && Number(other.dataset.depth) > Number(row.dataset.depth);
  while (isUnder(row.nextElementSibling)) row.nextElementSibling?.remove();
  twisty.ariaExpanded = "false";
}, true);

on("htmx:afterRequest", ".twisty", (twisty, event) => {
  twisty.ariaExpanded = String(/** @type {CustomEvent<{xhr: XMLHttpRequest}>} */ (event).detail.xhr.status === 200);
});

// Imports

/**
 * While hidden, the chosen columns still travel with the next file.
 * @param {boolean} shown
 */
const showMapping = (shown) => document.getElementById("mapping")?.toggleAttribute("hidden", !shown);

// Choosing the same file again, after mending it, must count as a change.
on("click", ".drop input", (/** @type {HTMLInputElement} */ input) => {
  input.value = "";
  showMapping(false);
});

on("htmx:afterSwap", "#mapping", () => showMapping(true));

on("change", ".drop input", (/** @type {HTMLInputElement} */ input, event) => {
  showMapping(false);
  const file = input.files?.[0];
  if (file && file.size <= Number(input.dataset.maxMib) * 2 ** 20) return;
  event.stopPropagation();
  input.value = "";
  if (file) warn(`The file is larger than ${input.dataset.maxMib} MiB, the most that one import takes.`);
}, true);

on("dragover", ".drop", (zone, event) => {
  event.preventDefault();
  zone.classList.add("over");
});

on("dragleave", ".drop", (zone) => zone.classList.remove("over"));

on("drop", ".drop", (zone, event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const input = zone.querySelector("input");
  if (input && event instanceof DragEvent && event.dataTransfer?.files.length) {
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
});

on("htmx:beforeSend", ".upload", (form, event) => {
  const box = /** @type {HTMLElement} */ (form.querySelector(".progress"));
  const text = /** @type {HTMLElement} */ (box.querySelector("span"));
  const bar = /** @type {HTMLProgressElement} */ (box.querySelector("progress"));
  const { xhr } = /** @type {CustomEvent<{xhr: XMLHttpRequest}>} */ (event).detail;
  /** @param {number} share */
  const sending = (share) => {
    bar.value = share;
    text.textContent = `Sending the file: ${Math.floor(100 * share)}%`;
  };
  sending(0);
  box.hidden = false;
  box.scrollIntoView({ block: "nearest" });
  xhr.upload.addEventListener("progress", ({ loaded, total }) => sending(loaded / (total || 1)));
  xhr.upload.addEventListener("load", () => {
    bar.removeAttribute("value");
    text.textContent = event.target === form ? "Checking every row and comparing it with the set…" : "Reading the first rows…";
  });
  xhr.addEventListener("loadend", () => { box.hidden = xhr.status !== 204; });
});

on("click", "[data-add-row]", (button) => {
  const row = /** @type {HTMLElement} */ (button.previousElementSibling?.cloneNode(true));
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (row.querySelectorAll("input, select"));
  for (const control of controls) control.value = "";
  button.before(row);
  controls[0].focus();
});

// The selection: the text area is what is saved, and the ticks mirror it.

const selection = /** @type {HTMLTextAreaElement | null} */ (document.querySelector("textarea[name=codes]"));
const selected = () => new Set(selection?.value.split("\n").map((line) => line.trim()).filter(Boolean));

function mirrorSelection() {
  const codes = selected();
  for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[data-selects]"))) {
    box.checked = codes.has(box.value);
  }
}

selection?.addEventListener("input", mirrorSelection);

on("change", "[data-selects]", (/** @type {HTMLInputElement} */ box) => {
  const codes = selected();
  if (box.checked) codes.add(box.value);
  else codes.delete(box.value);
  if (selection) selection.value = [...codes].join("\n");
});

// Whatever has just been shown

const localTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function finishPage() {
  for (const time of document.querySelectorAll("time")) {
    time.title ||= time.textContent ?? "";
    time.textContent = localTime.format(new Date(time.dateTime));
  }
  mirrorSelection();
}

finishPage();
document.addEventListener("htmx:afterSwap", finishPage);
