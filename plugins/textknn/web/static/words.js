// The New words page: a decision changes its row in place.

import { request } from "./server.js";

const status = document.getElementById("word-status");

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".word-decision") || form.dataset.plain) return;
  event.preventDefault();
  const row = form.closest("tr");
  if (row.ariaBusy === "true") return;

  row.ariaBusy = "true";
  const answer = await request(form.action, new FormData(form, event.submitter));
  row.ariaBusy = "false";
  if (answer.status === 200) {
    show(answer.page, row);
  } else if (answer.status === 0) {
    row.querySelector(".decision").textContent = status.textContent = status.dataset.unsent;
  } else {
    // Sent as a plain form, it gets the page that explains the refusal or offers the login.
    form.dataset.plain = "true";
    form.requestSubmit(event.submitter);
  }
});

/** Puts a word's new rows, one for each spelling, in place of the old. */
function show(page, pressed) {
  const word = pressed.dataset.word;
  const rowOf = (name) => document.querySelector(`tr[data-word="${CSS.escape(name)}"]`);
  for (const row of page.querySelectorAll("tr[data-word]")) {
    rowOf(row.dataset.word)?.replaceWith(row);
  }
  status.textContent = page.getElementById("summary").textContent;
  rowOf(word)?.querySelector("button:enabled")?.focus({ preventScroll: true });
}
