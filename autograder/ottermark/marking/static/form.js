// The form of a mark or an override: it saves as the marker types, and says where it stands.

import { ask } from "./server.js";

const PAUSE_MS = 500;

export class MarkForm {
  #form;
  #page;
  #saved;
  #timer;
  #lastSave = Promise.resolve();
  #inConflict = false;

  /** `page` has `go(place)`, `reload()` and `warn(problem)`. */
  constructor(form, page) {
    this.#form = form;
    this.#page = page;
    this.points = form.elements.points;
    this.comment = form.elements.comment;
    this.#saved = { ...this.#values(), mark: this.points.value };
    this.#say("", this.#summary());

    form.addEventListener("input", () => this.#edited());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      page.go(form.dataset.next, { confirming: true });
    });
    this.#part("insist").addEventListener("click", async () => {
      this.#inConflict = false;
      if (await this.settle({ confirming: true })) this.focus();
    });
    this.#part("discard").addEventListener("click", () => this.#discard());
    for (const button of this.reusable) button.addEventListener("click", () => this.#reuse(button));
  }

  get reusable() {
    return [...this.#form.querySelectorAll("#reusable button")];
  }

  get unsaved() {
    const now = this.#values();
    return now.points !== this.#saved.points || now.comment !== this.#saved.comment;
  }

  focus() {
    this.points.focus({ preventScroll: true });
    this.points.select();
  }

  /** Save what is unsaved. Where that fails, show the marker the place and return false. */
  async settle({ confirming = false } = {}) {
    const failure = await this.#save(confirming);
    if (failure && this.#form.isConnected) {
      (this.#form.elements[failure.field] ?? this.#part("status")).focus();
    }
    return !failure;
  }

  /** Keep what the marker typed in a form that has since been loaded with someone else's mark. */
  contest(mine) {
    this.points.value = mine.points;
    this.comment.value = mine.comment;
    if (!this.unsaved) return;
    this.#inConflict = true;
    const comment = this.#saved.comment && ` Comment: “${this.#saved.comment}”`;
    this.#say(
      "bad",
      "Not saved: another tab or a regrade changed this after you opened it. " +
        `The page now shows the latest answer.\n${this.#summary()}${comment}`,
      "Save mine instead",
    );
    this.#part("status").focus();
  }

  #edited() {
    if (this.#inConflict) return;
    this.#say("", "Saving…");
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(false), PAUSE_MS);
  }

  // Saves wait for each other, since each needs the revision that the one before it got.
  #save(confirming) {
    clearTimeout(this.#timer);
    this.#lastSave = this.#lastSave.then(() => this.#send(confirming));
    return this.#lastSave;
  }

  async #send(confirming) {
    const { dataset } = this.#form;
    if (this.#inConflict || !this.#form.isConnected) return { error: "conflict" };
    if (!this.unsaved && !(confirming && "changed" in dataset)) {
      this.#say("", this.#summary());
      return null;
    }
    const sent = this.#values();
    const reply = await ask(dataset.target, { ...sent, revision: Number(dataset.revision) });
    if (reply.status === 409) {
      const fresh = await this.#page.reload();
      if (fresh) fresh.contest(this.#values());
      else this.#say("bad", `Not saved. ${reply.error}`, "Try again");
      return reply;
    }
    if (reply.error) {
      const standing = this.#saved.points ? ` The saved mark is still ${this.#saved.mark}.` : "";
      this.#say("bad", `Not saved. ${reply.error}${standing}`, reply.field ? "" : "Try again");
      this.#form.elements[reply.field]?.setAttribute("aria-invalid", "true");
      return reply;
    }
    this.#saved = { ...sent, mark: reply.points };
    dataset.revision = reply.revision;
    delete dataset.changed;
    document.getElementById("changed")?.remove();
    for (const [id, text] of Object.entries(reply.parts)) this.#part(id).textContent = text;
    this.#page.warn(reply.problem);
    if (!this.unsaved) this.#say("good", this.#summary());
    return null;
  }

  #discard() {
    this.#inConflict = false;
    this.points.value = this.#saved.points;
    this.comment.value = this.#saved.comment;
    this.#say("", this.#summary());
    this.focus();
  }

  /** A comment replaces another from the list, but is added to the marker's own words and points. */
  #reuse(button) {
    const { comment, points } = button.dataset;
    const own = this.comment.value.trim();
    const listed = this.reusable.filter((other) => other.dataset.comment === own);
    if (!own || listed.length) this.comment.value = comment;
    else if (!own.includes(comment)) this.comment.value = `${own}\n\n${comment}`;
    const typed = this.points.value.trim();
    if (points && (!typed || listed.some((other) => other.dataset.points === typed))) {
      this.points.value = points;
    }
    this.#edited();
    this.focus();
  }

  #values() {
    return { points: this.points.value.trim(), comment: this.comment.value.trim() };
  }

  #summary() {
    const { possible, empty } = this.#form.dataset;
    return this.#saved.points ? `Saved: ${this.#saved.mark} of ${possible}.` : empty;
  }

  #say(tone, text, insist = "") {
    Object.assign(this.#part("status"), { className: tone, textContent: text });
    Object.assign(this.#part("insist"), { hidden: !insist, textContent: insist });
    this.#part("choices").hidden = tone !== "bad";
    for (const field of [this.points, this.comment]) field.removeAttribute("aria-invalid");
    if (tone === "bad") this.#part("choices").scrollIntoView({ block: "nearest" });
  }

  #part(id) {
    return document.getElementById(id);
  }
}
