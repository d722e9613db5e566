// The changes that the server has not answered yet. They go one at a time, in order.
//
// A change is either { id, edits } or { revisions }, which undoes those. An undo of a change that
// is still waiting names it in `undoes`, and gets its revisions when that change is saved.

import { keptInTab, request } from "./server.js";

export class Outbox {
  #sending = false;

  /** The listener has answered(change, page), refused(change, page) and stopped(cause). */
  constructor({ url, user, token }, listener) {
    Object.assign(this, { url, token, listener, kept: keptInTab("outbox", url, user) });
    this.waiting = this.kept.read() ?? [];
  }

  add(change) {
    this.waiting.push(change);
    this.kept.write(this.waiting);
    this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    let cause = null;
    while (this.waiting.length && !cause) cause = await this.#sendFirst();
    this.#sending = false;
    this.listener.stopped(cause);
  }

  /** Gives the cause if the change has to wait. Sending one twice does no harm. */
  async #sendFirst() {
    const [change] = this.waiting;
    const fields = change.edits
      ? change.edits.map((edit) => ["edit", JSON.stringify(edit)])
      : change.revisions.map((revision) => ["revision", revision]);
    if (!fields.length) return this.#dropFirst();

    const url = this.url + (change.edits ? "labels" : "undo");
    const { status, page } = await request(url, [["token", this.token], ...fields]);
    if (status === 401) return "login";
    if (status === 403) return "form";
    if (status === 200) {
      // A proxy's own login page also comes with 200.
      if (!page.querySelector(".state")) return "login";
      this.#passOn(change, page);
      this.#dropFirst();
      this.listener.answered(change, page);
    } else if (status === 400 || status === 404) {
      this.#dropFirst();
      this.listener.refused(change, page);
    } else {
      return "outage";
    }
    return null;
  }

  #dropFirst() {
    this.waiting.shift();
    this.kept.write(this.waiting);
    return null;
  }

  /** Tells later changes of the revisions that this one made, so that they don't clash with it. */
  #passOn(change, page) {
    const states = [...page.querySelectorAll(".state")].map((state) => state.dataset);
    const own = states.filter((state) => state.outcome !== "clash");
    change.saved = own.filter((state) => state.outcome === "saved").map((state) => state.revision);
    for (const later of this.waiting.slice(1)) {
      if (change.id && later.undoes === change.id) later.revisions = change.saved;
      for (const edit of later.edits ?? []) {
        const state = own.find((each) => each.hash === edit.text_hash);
        if (state) edit.seen = Number(state.revision);
      }
    }
  }
}
