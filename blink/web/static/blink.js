// Every page works without this. It adds the theme switch, live updates, forms that keep their page, and folding.
"use strict";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 6;
const REACTION_MS = 800;
const FLASH_MS = 6000;
const root = document.documentElement;
if (localStorage.blinkTheme) root.dataset.theme = localStorage.blinkTheme;

let submissions = 0;
const isSignIn = (url) => new URL(url).pathname.endsWith("/auth/login");
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

async function fetchPage(url) {
  const response = await fetch(url, { headers: { "X-Blink-Background": "1" } });
  root.classList.toggle("signed-out", isSignIn(response.url));
  if (!response.ok) throw new Error(response.statusText);
  return parse(response);
}

// Makes `shown` like `fresh` in place, so that focus, typed text and the scroll position stay.
// It leaves the elements in `frozen` as they are.
function update(shown, fresh, frozen = []) {
  if (shown.isEqualNode(fresh) || frozen.includes(shown)) return;
  if (shown.nodeName === "BUTTON" && shown.value !== fresh.value) shown.changedAt = Date.now();
  if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.nodeValue = fresh.nodeValue);
  for (const { name } of [...shown.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? node.getAttribute?.("name") ?? ""}`;
  const old = Map.groupBy(shown.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => [old.get(keyOf(child))?.shift(), child]);
  for (const unused of [...old.values()].flat()) unused.remove();
  const focused = document.activeElement;
  pairs.forEach(([kept, child], index) => {
    if (kept) update(kept, child, frozen);
    if (shown.childNodes[index] !== (kept ?? child)) shown.insertBefore(kept ?? child, shown.childNodes[index] ?? null);
  });
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

// An alert's form that is in use keeps its buttons, and the version that its user saw.
function updateUnasked(shown, fresh) {
  const inUse = [...shown.querySelectorAll("form:has([name=seen]):is(:hover, :has(input:focus, select:focus, :focus-visible))")];
  const places = [...shown.querySelectorAll(".in-row button")].map((button) => [button, button.getBoundingClientRect().top]);
  update(shown, fresh, inUse);
  for (const [button, top] of places) {
    if (Math.abs(button.getBoundingClientRect().top - top) > button.offsetHeight) button.changedAt = Date.now();
  }
  showSelection();
}

// An element with data-live="SECONDS" and an id follows its newer self.
let timer;
function keepFresh() {
  clearTimeout(timer);
  const shown = document.querySelector("[data-live]");
  if (!shown) return;
  timer = setTimeout(async () => {
    try {
      if (!document.hidden && getSelection().type !== "Range") {
        const before = submissions;
        const fresh = (await fetchPage(location.href)).getElementById(shown.id);
        if (fresh && before === submissions) updateUnasked(shown, fresh);
      }
      root.classList.remove("offline");
    } catch {
      root.classList.add("offline");
    }
    keepFresh();
  }, 1000 * shown.dataset.live);
}

function tell(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice bad", textContent: text });
  document.getElementById("flash").replaceChildren(notice);
}

// A message that needs no answer goes by itself.
let flashTimer;
function expireFlash() {
  clearTimeout(flashTimer);
  flashTimer = setTimeout(() => document.querySelector("#flash:not(.in-page) .good")?.remove(), FLASH_MS);
}

function post(form, fields, url = form.getAttribute("action")) {
  return fetch(url, { method: "POST", body: form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields) });
}

// A form that comes back may hold others' changes, also in a field that was touched. Files and passwords stay.
function showServerValues(form) {
  for (const field of form.querySelectorAll("textarea, select, input:not([type=password], [type=file])")) {
    if (field.matches("select")) for (const option of field.options) option.selected = option.defaultSelected;
    else if (field.type === "checkbox") field.checked = field.defaultChecked;
    else field.value = field.defaultValue;
  }
}

// A form with data-in-place is sent without leaving its page.
async function submitInPlace(form, submitter) {
  const large = [...form.querySelectorAll("[data-max-bytes]")].find((input) => input.files[0]?.size > input.dataset.maxBytes);
  if (large) return tell(`Nothing was saved: the file is over ${large.dataset.maxBytes / 1e6} MB.`);
  const ownTick = form.closest("tr")?.querySelector(".pick");
  form.ariaBusy = "true";
  submissions++;
  try {
    const response = await post(form, new FormData(form, submitter), submitter?.getAttribute("formaction") ?? undefined);
    if (isSignIn(response.url)) return location.assign(response.url);
    const page = await parse(response);
    const refusal = page.getElementById("refusal") ?? (page.querySelector("main") ? null : page.body);
    if (refusal) return tell(`Nothing was changed. ${refusal.textContent}`);
    update(document.querySelector("main"), page.querySelector("main"));
    if (response.redirected) history.replaceState(null, "", response.url);
    if (!response.redirected) showServerValues(form);
    else if (!document.querySelector("#flash .bad")) {
      form.reset();
      if (form.id === "bulk") selection.clear();
      if (ownTick) select(ownTick, false);
    }
    document.querySelector("[aria-invalid]")?.focus();
    expireFlash();
    showSelection();
    keepFresh();
  } catch {
    tell("The server did not respond. Look at the page again before you repeat this.");
  } finally {
    submissions++;
    form.ariaBusy = null;
  }
}

// What was typed outlasts a sign-in, if the session turns out to have ended. So does `shown`, the values that the
// form started with, by which the server tells what this user has changed.
function saveDraft(form) {
  const typed = [...form.elements].filter((field) => field.name && field.matches("textarea, select, [name=shown], input:not([type=hidden], [type=password], [type=file], .login *)"));
  const fields = typed.map((field) => [field.name, field.value, field.checked]);
  sessionStorage.blinkDraft = JSON.stringify({ action: form.getAttribute("action"), fields, selection: [...selection] });
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.blinkDraft ?? "null");
  if (isSignIn(location.href)) {
    if (draft && location.search.includes("error=expired")) sessionStorage.blinkDraft = JSON.stringify({ ...draft, dropped: true });
    return;
  }
  delete sessionStorage.blinkDraft;
  const form = draft?.dropped && [...document.forms].find((each) => each.getAttribute("action") === draft.action);
  for (const [name, value, checked] of form ? draft.fields : []) {
    for (const field of [...form.elements].filter((each) => each.name === name)) {
      if (field.type !== "checkbox") field.value = value;
      else if (field.value === value) field.checked = checked;
    }
  }
  for (const [id, version] of form ? draft.selection : []) selection.set(id, version);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  if (!isSignIn(location.href)) saveDraft(form);
  if (!("inPlace" in form.dataset)) return;
  event.preventDefault();
  if (!form.ariaBusy) submitInPlace(form, event.submitter);
});

// The second half of a double click would land on whatever the first has put there, even on the next page.
// Nor can a press, by any means, be meant for a button that has only just become another, or taken another's place.
document.addEventListener("click", (event) => {
  if (Date.now() - event.target.changedAt < REACTION_MS) return event.preventDefault();
  if (!event.detail) return;
  const [time, x, y] = JSON.parse(sessionStorage.blinkClick ?? "[0]");
  const isNear = Math.hypot(event.screenX - x, event.screenY - y) < DOUBLE_CLICK_PIXELS;
  if (isNear && (event.detail > 1 || Date.now() - time < DOUBLE_CLICK_MS)) return event.preventDefault();
  const submits = event.target.closest("button")?.form?.getAttribute("method") === "post";
  sessionStorage.blinkClick = JSON.stringify(submits ? [Date.now(), event.screenX, event.screenY] : [0]);
}, true);
// Two clicks with typing between them are no double click, however quick.
document.addEventListener("input", () => delete sessionStorage.blinkClick);

// The selected alerts: by its id, the version that each had when it was ticked. The boxes only show this.
const selection = new Map();
const ticks = () => [...document.querySelectorAll(".pick")];

// A box's value lists alerts as "1.2.4:VERSION 3:VERSION".
const alertsOf = (box) => (box?.value.split(" ") ?? []).flatMap((group) => {
  const [ids, version] = group.split(":");
  return ids.split(".").map((id) => [id, version]);
});

function select(box, wanted) {
  for (const [id, version] of alertsOf(box)) {
    if (!wanted) selection.delete(id);
    else if (!selection.has(id)) selection.set(id, version);
  }
}

function showSelection() {
  const bulk = document.getElementById("bulk");
  if (!bulk) return selection.clear();
  const { all, selected, "select-page": page } = bulk.elements;
  const rows = ticks();
  const listed = new Map([all, ...rows].flatMap(alertsOf));
  for (const id of selection.keys()) if (!listed.has(id)) selection.delete(id);
  for (const box of rows) box.checked = selection.has(alertsOf(box)[0][0]);
  const ticked = rows.filter((box) => box.checked).length;
  page.checked = ticked > 0 && ticked === rows.length;
  if (all) all.checked = selection.size === listed.size;
  if (all) all.indeterminate = !all.checked && selection.size > ticked;
  selected.value = `${selection.size.toLocaleString("en")} selected`;
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".pick")) select(target, target.checked);
  else if (!target.matches("#select-page, #bulk [name=all]")) return;
  else if (!target.checked) selection.clear();
  else for (const box of target.name ? [...ticks(), target] : ticks()) select(box, true);
  showSelection();
});

document.addEventListener("formdata", ({ target: form, formData }) => {
  const bulk = document.getElementById("bulk");
  if (form === bulk) {
    const groups = Map.groupBy(selection.keys(), (id) => selection.get(id));
    formData.delete("all");
    formData.set("alert", [...groups].map(([version, ids]) => `${ids.join(".")}:${version}`).join(" "));
  } else if (form.closest("tr")?.querySelector(".pick:checked")) {
    // A ticked row's own buttons take what was typed for the selection.
    for (const name of ["note", "length"]) formData.set(name, bulk.elements.namedItem(name).value);
  }
});

// A field with data-preview="ID" has that element made again as it is typed in.
let previewTimer;
document.addEventListener("input", ({ target }) => {
  const id = target.dataset.preview;
  if (!id) return;
  clearTimeout(previewTimer);
  previewTimer = setTimeout(async () => {
    const typed = target.value;
    const fields = new FormData(target.form, target.form.elements.preview);
    for (const input of target.form.querySelectorAll("[type=file]")) fields.delete(input.name);
    const fresh = await post(target.form, fields).then(parse).then((page) => page.getElementById(id), () => null);
    if (fresh && typed === target.value) update(document.getElementById(id), fresh);
  }, 400);
});

// An element with data-load="URL" takes its content from the element of that page which data-from names.
async function load(holder) {
  const url = holder.dataset.load;
  delete holder.dataset.load;
  try {
    holder.replaceChildren(...(await fetchPage(url)).querySelector(holder.dataset.from).childNodes);
  } catch {
    holder.dataset.load = url;
  }
}

document.addEventListener("click", ({ target }) => target.matches("[data-print]") && print());

document.addEventListener("toggle", (event) => {
  const holder = event.target.querySelector(":scope > [data-load]");
  if (holder) load(holder);
}, true);

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) return event.preventDefault();
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.blinkTheme = dark ? "light" : "dark";
  });
  document.getElementById("flash").addEventListener("click", ({ target, currentTarget }) => {
    if (target.matches("button")) currentTarget.replaceChildren();
  });
  document.querySelectorAll(":not(details) > [data-load]").forEach(load);
  restoreDraft();
  expireFlash();
  showSelection();
  keepFresh();
});
