// Try it without leaving the page. The tab keeps the text, so Back, a reload and a login lose nothing.

import { keptInTab, request } from "./server.js";

const card = document.getElementById("try");
const form = card.querySelector("form");
const field = form.elements.text;
const kept = keptInTab("tried", form.action, card.dataset.user);
let latest = 0;

async function classify() {
  const number = ++latest;
  const { page } = await request(form.action, new FormData(form));
  if (number !== latest) return;
  // An error page has its message, and the link to the login, in its only card.
  const result = page?.querySelector("#result") ?? page?.querySelector("main .card");
  document.getElementById("unreachable").hidden = Boolean(result);
  const parts = result?.id === "result" ? result.childNodes : [result ?? ""];
  document.getElementById("result").replaceChildren(...parts);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  kept.write(field.value);
  classify();
});
field.addEventListener("input", () => field.value || kept.write(""));

if (kept.read() && !field.value) {
  field.value = kept.read();
  classify();
}
