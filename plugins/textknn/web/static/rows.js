// Reading and redrawing the rows of labelling.html.

const MOST_BUTTONS = 9;

export const list = document.getElementById("labelling");
export const several = list.dataset.several === "true";
export const rows = [...list.querySelectorAll(".record")];

/** Records that share a text share its label. */
export function rowsOf(hash) {
  return rows.filter((row) => row.dataset.hash === hash);
}

/** A row's buttons, or its boxes in a corpus of sets. */
export function controls(row) {
  return [...row.querySelectorAll("[name=label]")];
}

/** The box that selects a row. A record's own page has none. */
export function selector(row) {
  return row.querySelector("[name=edit]");
}

/** The classes that a person has given a row, saved or not, or null. */
export function given(row) {
  return JSON.parse(row.dataset.sent ?? row.querySelector(".state").dataset.classes ?? "null");
}

/** The classes that confirming a row saves. */
export function shown(row) {
  if (several) return controls(row).filter((box) => box.checked).map((box) => box.value);
  return given(row) ?? JSON.parse(row.dataset.proposed);
}

export function editOf(row, classes) {
  const seen = Number(row.querySelector(".state").dataset.revision);
  return { text_hash: row.dataset.hash, seen, classes };
}

/** A row's button or box for a class, which is added if it has none. */
export function controlFor(row, name) {
  const known = controls(row).find((control) => control.value === name);
  if (known) return known;
  const copy = document.getElementById("class-control").content.cloneNode(true);
  const control = copy.querySelector("[name=label]");
  control.value = copy.querySelector("span").textContent = name;
  row.querySelector(".classes").append(copy);
  return control;
}

/** While every class has a button, a new one gets the next key in all rows. */
export function offer(name) {
  if (list.dataset.allButtons !== "true") return;
  for (const row of rows) if (controls(row).length < MOST_BUTTONS) controlFor(row, name);
}

/** Shows the classes that are on their way to the server, or without them what it last said. */
export function draw(row, sent) {
  const state = row.querySelector(".state");
  if (sent === undefined) {
    delete row.dataset.sent;
    delete state.dataset.waiting;
  } else {
    row.dataset.sent = JSON.stringify(sent);
    state.dataset.waiting = (sent ?? []).join(" | ");
  }
  if (several) {
    const ticked = given(row) ?? JSON.parse(row.dataset.proposed);
    for (const name of ticked) controlFor(row, name);
    for (const box of controls(row)) box.checked = ticked.includes(box.value);
  } else {
    const [pressed] = given(row) ?? [];
    for (const button of controls(row)) button.setAttribute("aria-pressed", button.value === pressed);
  }
}

export function isInView(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < document.getElementById("bar").getBoundingClientRect().top;
}

export function goTo(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}

/** Whether the list would still have a row, if it were drawn again. */
function stays(row) {
  const { revision } = row.querySelector(".state").dataset;
  if (!("sent" in row.dataset) && revision === row.dataset.listedRevision) return true;
  const { keeps } = list.dataset;
  const isKept = (name) => keeps === "" || `${name} > `.startsWith(`${keeps} > `);
  return keeps !== undefined && (given(row) ?? []).some(isKept);
}

/** Labelled rows may leave a list, so its next page starts after the rows that stay. */
export function aimNextPage() {
  const next = list.querySelector("[rel=next]");
  if (!next || !("offset" in list.dataset)) return;
  const start = Number(list.dataset.offset) + rows.filter(stays).length;
  const url = new URL(next.href);
  url.searchParams.set("page", Math.floor(start / rows.length) + 1);
  url.searchParams.set("skip", start % rows.length);
  next.href = url;
}
