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

/**
 * Reads what this tab remembers under a name.
 * @template T
 * @param {string} name
 * @param {T} fallback
 * @returns {T}
 */
const recall = (name, fallback) => JSON.parse(sessionStorage.getItem(`acuan.${name}`) ?? "null") ?? fallback;

/**
 * @param {string} name
 * @param {unknown} value
 */
const remember = (name, value) => sessionStorage.setItem(`acuan.${name}`, JSON.stringify(value));

// A token and a notice are for one showing, not for the history or a bookmark.
const address = new URL(location.href);
const notice = address.searchParams.get("done");
if (address.searchParams.has("once") || address.searchParams.has("done")) {
  address.searchParams.delete("once");
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

// Forms

/** @type {HTMLElement | null} */ (document.querySelector("[aria-invalid=true]"))?.focus();

on("submit", "form[method=post]", (_, event) => /** @type {SubmitEvent} */ (event).submitter?.setAttribute("aria-busy", "true"));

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

// What is typed outlasts a reload or an ended session, until it is saved or cancelled.

/** @typedef {{owner: string, fields: [string, string][]}} Draft */

const editForm = /** @type {HTMLFormElement | null} */ (document.querySelector("form.edit"));

/** @param {HTMLFormElement} form */
function draftOwner(form) {
  const target = new URL(form.getAttribute("action") ?? "", location.href);
  target.searchParams.delete("back");
  return `${document.body.dataset.visitor} ${target}`;
}

function keepDraft() {
  if (!editForm) return;
  // The hidden record and version stay with it, so the server still notices another's change.
  const fields = [...new FormData(editForm)].filter(([name]) => name !== "_key");
  remember("draft", { owner: draftOwner(editForm), fields });
}

/** @param {HTMLFormElement} form */
function restoreDraft(form) {
  /** @type {Draft} */
  const draft = recall("draft", { owner: "", fields: [] });
  if (draft.owner !== draftOwner(form)) return;
  for (const [name, value] of draft.fields) {
    const control = form.elements.namedItem(name);
    if (control instanceof HTMLInputElement && control.type === "checkbox") control.checked = true;
    else if (control && "value" in control) control.value = value;
  }
  const note = Object.assign(document.createElement("p"), { className: "note warn", role: "status" });
  note.textContent = "This is what you typed before. It has not been saved. Cancel to drop it.";
  form.querySelector("hgroup")?.after(note);
}

if (notice && notice !== "session-ended") remember("draft", null);
if (editForm && !editForm.hasAttribute("data-refused")) restoreDraft(editForm);
editForm?.addEventListener("input", keepDraft);
on("click", "[data-cancel]", () => remember("draft", null));

// A field that takes a code offers the codes that match its last line.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

let suggesting = new AbortController();

on("input", "[data-suggest]", async (/** @type {TextField} */ field, event) => {
  const list = /** @type {HTMLElement} */ (field.nextElementSibling);
  const text = field.value.split("\n").at(-1)?.trim();
  suggesting.abort();
  suggesting = new AbortController();
  if (!text || !(event instanceof InputEvent)) return list.replaceChildren();
  const source = new URL(field.dataset.suggest ?? "", location.href);
  source.searchParams.set("q", text);
  try {
    const answer = await fetch(source, { headers: { "HX-Request": "true" }, signal: suggesting.signal });
    list.innerHTML = answer.status === 200 ? await answer.text() : "";
  } catch {
    // A later key has replaced this request, or the network is down. The field works without.
  }
});

on("click", "[data-picks]", (/** @type {HTMLElement} */ button) => {
  const field = /** @type {TextField} */ (button.parentElement?.previousElementSibling);
  field.value = [...field.value.split("\n").slice(0, -1), button.dataset.picks].join("\n");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
});

// The tree remembers its open branches, and the code that was opened from it.

/**
 * @param {HTMLElement} twisty
 * @param {boolean} open
 */
function setBranch(twisty, open) {
  twisty.ariaExpanded = String(open);
  const others = recall("branches", [""]).filter((branch) => branch !== twisty.dataset.branch);
  remember("branches", open ? [...others.slice(-200), twisty.dataset.branch] : others);
}

/** @param {Element} shown */
function reopenBranches(shown) {
  const open = recall("branches", [""]);
  for (const twisty of /** @type {NodeListOf<HTMLElement>} */ (shown.querySelectorAll("[data-branch]"))) {
    if (open.includes(twisty.dataset.branch ?? "")) twisty.click();
  }
}

on("click", "#results td.code > a:not(.twisty)", (/** @type {HTMLAnchorElement} */ link) => remember("opened", link.href));

function returnToOpenedCode() {
  const opened = recall("opened", "");
  const links = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("#results td.code > a"));
  const link = [...links].find((candidate) => candidate.href === opened);
  if (!link) return;
  link.scrollIntoView({ block: "nearest" });
  remember("opened", null);
}

/** Gives the visitor's place to the links that stand outside the results. */
function passPlaceOn() {
  const place = document.getElementById("place");
  if (!place) return;
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[data-keeps]"))) {
    const name = link.dataset.keeps ?? "";
    const target = new URL(link.href);
    if (place.dataset[name]) target.searchParams.set(name, place.dataset[name]);
    else target.searchParams.delete(name);
    link.href = target.href;
  }
}

on("click", ".twisty[aria-expanded=true]", (/** @type {HTMLElement} */ twisty, event) => {
  event.preventDefault();
  event.stopPropagation();
  const row = /** @type {HTMLElement} */ (twisty.closest("tr"));
  /** @param {Element | null} other */
  const isUnder = (other) => other instanceof HTMLElement && Number(other.dataset.depth) > Number(row.dataset.depth);
  while (isUnder(row.nextElementSibling)) row.nextElementSibling?.remove();
  setBranch(twisty, false);
}, true);

on("htmx:afterRequest", ".twisty", (/** @type {HTMLElement} */ twisty, event) => {
  setBranch(twisty, /** @type {CustomEvent<{xhr: XMLHttpRequest}>} */ (event).detail.xhr.status === 200);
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

on("click", "[data-row] td", (cell) => cell.closest("tr")?.querySelector("input")?.click());

// Another sheet has its header elsewhere.
on("change", "select[name=sheet]", () => {
  for (const radio of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[name=headerRow]"))) radio.checked = false;
}, true);

on("click", "[data-add-row]", (button) => {
  const row = /** @type {HTMLElement} */ (button.previousElementSibling?.cloneNode(true));
  const controls = /** @type {NodeListOf<HTMLInputElement | HTMLSelectElement>} */ (row.querySelectorAll("input, select"));
  for (const control of controls) {
    if (control instanceof HTMLSelectElement) control.selectedIndex = 0;
    else control.value = "";
  }
  button.before(row);
  controls[0].focus();
});

// The selection: the text area is what is saved, and the ticks mirror it.

const selection = /** @type {HTMLTextAreaElement | null} */ (document.querySelector("textarea[name=codes]"));
const selectedLines = () => selection?.value.split("\n").map((line) => line.trim()).filter(Boolean) ?? [];

/** @param {string} line pasted codes, or one that has a comma in it */
const partsOf = (line) => line.split(/\s*[,;\t]\s*/).filter(Boolean);

function mirrorSelection() {
  const codes = new Set(selectedLines().flatMap((line) => [line, ...partsOf(line)]));
  for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[data-selects]"))) {
    box.checked = codes.has(box.value);
  }
}

selection?.addEventListener("input", mirrorSelection);

on("change", "[data-selects]", (/** @type {HTMLInputElement} */ box) => {
  const others = selectedLines()
    .flatMap((line) => partsOf(line).includes(box.value) ? partsOf(line) : [line])
    .filter((code) => code !== box.value);
  if (selection) selection.value = (box.checked ? [...others, box.value] : others).join("\n");
  keepDraft();
});

// Whatever has just been shown

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function finishPage() {
  for (const time of document.querySelectorAll("time")) {
    time.title ||= time.textContent ?? "";
    time.textContent = localTime.format(new Date(time.dateTime));
  }
  mirrorSelection();
  passPlaceOn();
}

finishPage();
document.addEventListener("htmx:afterSwap", finishPage);

// By this event htmx has taken charge of the links in that element.
on("htmx:load", "*", (shown) => {
  reopenBranches(shown);
  returnToOpenedCode();
});
