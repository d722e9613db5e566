// Labelling without leaving the page: clicks and keys become changes, and answers redraw the rows.

import { Finder, isComposing } from "./finder.js";
import { Outbox } from "./outbox.js";
import * as view from "./rows.js";
import { request } from "./server.js";

const { list, rows, several } = view;
const byId = (id) => document.getElementById(id);
const classes = [...byId("classes").options].map((option) => option.value);
const token = byId("many").elements.token.value;
const outbox = new Outbox({ ...list.dataset, token }, { answered, refused, stopped });
// This page's saves that can be undone, the latest last.
const undoable = [];

// Changes

function save(edits) {
  if (!edits.length) return;
  const change = { id: Math.random(), edits };
  undoable.push(change);
  outbox.add(change);
  redraw(edits.map((edit) => edit.text_hash));
}

function label(row, names) {
  if (names.length) save([view.editOf(row, names)]);
}

/** Saves `namesOf(row)` for each selected row. One that has no class stays selected. */
function labelSelected(namesOf) {
  const ready = rows.filter((row) => view.selector(row).checked && namesOf(row).length);
  save(ready.map((row) => view.editOf(row, namesOf(row))));
  for (const row of ready) view.selector(row).checked = false;
  byId("all").checked = false;
}

function undoLast() {
  const change = undoable.pop();
  if (!change) return;
  outbox.add({ undoes: change.id, revisions: change.saved ?? [] });
  redraw([]);
  view.goTo(view.rowsOf(change.edits[0].text_hash)[0]);
}

function undoRevision(revision) {
  forget((change) => change.saved?.every((saved) => saved === revision));
  outbox.add({ revisions: [revision] });
}

function forget(isGone) {
  undoable.splice(0, Infinity, ...undoable.filter((change) => !isGone(change)));
}

// Answers

function answered(change, page) {
  const states = [...page.querySelectorAll(".state")];
  for (const state of states) {
    for (const row of view.rowsOf(state.dataset.hash)) {
      row.querySelector(".state").replaceWith(state.cloneNode(true));
    }
    JSON.parse(state.dataset.classes ?? "[]").forEach(learn);
  }
  const summary = page.getElementById("summary");
  say(summary.textContent, states.some((state) => state.dataset.outcome === "clash"));
  replaceFrom(page, "progress");
  forget((each) => each.saved?.length === 0);
  redraw(states.map((state) => state.dataset.hash));
  // A first label such as "a|b" makes it a corpus of sets, whose rows have other controls.
  if (summary.dataset.several !== list.dataset.several) location.reload();
  else if (byId("follows-label") && !outbox.waiting.length) refreshRecord();
}

function refused(change, page) {
  say(page.getElementById("error")?.textContent ?? byId("summary").dataset.refused, true);
  forget((each) => each === change);
  redraw((change.edits ?? []).map((edit) => edit.text_hash));
}

function stopped(cause) {
  for (const message of byId("stopped").children) message.hidden = message.dataset.cause !== cause;
}

function say(text, isBad) {
  byId("summary").textContent = text;
  byId("summary").classList.toggle("bad", isBad);
}

function learn(name) {
  if (classes.includes(name)) return;
  classes.push(name);
  view.offer(name);
}

function redraw(hashes) {
  const waiting = outbox.waiting.flatMap((change) => change.edits ?? []);
  for (const hash of hashes) {
    const sent = waiting.findLast((edit) => edit.text_hash === hash)?.classes;
    for (const row of view.rowsOf(hash)) view.draw(row, sent);
  }
  byId("undo").disabled = !undoable.length;
  view.aimNextPage();
}

function replaceFrom(page, id) {
  const newer = page?.getElementById(id);
  if (newer) byId(id)?.replaceWith(newer);
}

async function refreshRecord() {
  replaceFrom((await request(location.href)).page, "follows-label");
}

// The mouse

function onSubmit(event) {
  const form = event.target;
  const row = form.closest(".record");
  if (form.id === "many") {
    labelSelected(view.shown);
  } else if (form.matches(".undo")) {
    undoRevision(form.elements.revision.value);
  } else if (form.matches(".withdraw")) {
    save([view.editOf(rows[0], null)]);
  } else if (form.matches(".choice")) {
    label(row, several ? view.shown(row) : [event.submitter.value]);
  } else if (!row) {
    return;
  }
  event.preventDefault();
  row?.focus({ preventScroll: true });
}

/** The second click of a double click would undo twice, or overrule a clash unseen. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

function onFound(field, name) {
  const row = field.closest(".record");
  if (name === null) {
    (row ?? field.form.querySelector("button")).focus();
  } else if (!row) {
    labelSelected((each) => (several ? [...view.shown(each), name] : [name]));
  } else if (several) {
    view.controlFor(row, name).checked = true;
    row.focus();
  } else {
    labelAndMoveOn(row, [name]);
  }
}

// The keyboard

function labelAndMoveOn(row, names) {
  if (!names.length) return;
  label(row, names);
  view.goTo(rows[rows.indexOf(row) + 1] ?? list.querySelector("[rel=next]") ?? row);
}

function chooseNumber(row, number) {
  const control = view.controls(row)[number - 1];
  if (!control) return;
  if (several) control.checked = !control.checked;
  else labelAndMoveOn(row, [control.value]);
}

function move(row, step) {
  const start = step > 0 ? rows.find(view.isInView) : rows.findLast(view.isInView);
  view.goTo(row ? rows[rows.indexOf(row) + step] : start);
}

const ROW_KEYS = {
  enter: (row) => labelAndMoveOn(row, view.shown(row)),
  "/": (row) => row.querySelector(".finder input").focus(),
  x: (row) => view.selector(row)?.click(),
  o: (row) => row.querySelector(".record-id")?.click(),
};
// The slash key gives this while a Chinese layout is on.
ROW_KEYS["、"] = ROW_KEYS["/"];

function onKey(event) {
  if (event.defaultPrevented || isComposing(event)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) return;
  const key = event.key.normalize("NFKC").toLowerCase();
  if (key === "enter" && event.target.matches("a, button")) return;
  const row = event.target.closest(".record");
  const action = /^[1-9]$/.test(key) ? (each) => chooseNumber(each, Number(key)) : ROW_KEYS[key];
  const takesArrows = row && rows.length > 1;

  if (key === "j" || (key === "arrowdown" && takesArrows)) move(row, 1);
  else if (key === "k" || (key === "arrowup" && takesArrows)) move(row, -1);
  else if (key !== "u" && !(row && action)) return;
  // Neither a key that is held down nor one for a row that is out of sight may label unread texts.
  else if (event.repeat) return event.preventDefault();
  else if (key === "u") undoLast();
  else if (view.isInView(row)) action(row);
  else view.goTo(row);
  event.preventDefault();
}

// The start

new Finder(classes, onFound);
document.addEventListener("submit", onSubmit);
document.addEventListener("click", ignoreSecondClick, { capture: true });
document.addEventListener("keydown", onKey);
byId("undo").addEventListener("click", undoLast);
byId("retry").addEventListener("click", () => outbox.send());
byId("all").addEventListener("change", ({ target }) => {
  for (const row of rows) view.selector(row).checked = target.checked && !view.given(row);
});
// The user may have logged in again in another tab.
addEventListener("focus", () => outbox.send());
// A page that Back brings out of memory would show old labels, and hold an old outbox.
addEventListener("pageshow", (event) => event.persisted && location.reload());

redraw(outbox.waiting.flatMap((change) => change.edits ?? []).map((edit) => edit.text_hash));
outbox.send();
// Beside a search form, digits that were meant for it must not label the first row.
if (!document.querySelector("[role=search]")) rows[0]?.focus({ preventScroll: true });
