// The form of a mark or an override: when it is saved, and what it says of where it stands.
// A number is saved only once the marker leaves its field, since "1" may be the start of "15".

import { keepDraft, readDraft } from "./drafts.js";
import { Fields, merged, same } from "./fields.js";
import { ask } from "./server.js";

const COMMENT_PAUSE_MS = 1_500;
const RETRY_MS = 3_000;

const part = (id) => document.getElementById(id);

// Whether a question's digits toggle items. A colleague's first item must not change that unseen.
const usesRubric = new Map();

export class MarkForm {
  fields = new Fields();
  #form;
  #page;
  #saved;
  #timer;
  #lastSave = Promise.resolve();
  // While the marker has a conflict to decide, this is the state that they had started from.
  #contested = null;

  /** `page` has `go(place)`, `refresh()` and `warn(problem)`. */
  constructor(form, page) {
    this.#form = form;
    this.#page = page;
    this.#readSaved();
    const { comment, rubric } = this.fields;
    this.fields.values = this.#saved.values;
    this.#say("", this.#summary());
    if (!comment.value) comment.value = comment.dataset.offered;
    if (!usesRubric.has(this.#question)) {
      usesRubric.set(this.#question, this.fields.buttons.length > 0);
    }
    this.#restoreDraft();

    form.addEventListener("input", (event) => this.#edited(event.target === comment));
    form.addEventListener("change", () => this.#save({ finished: false }));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      page.go(form.dataset.next, { confirming: true });
    });
    form.addEventListener("click", (event) => this.#clicked(event.target.closest("button")));
    rubric?.addEventListener("focus", () => usesRubric.set(this.#question, true));
  }

  get unsaved() {
    return !same(this.#values(), this.#saved.values);
  }

  /** Go to the rubric if the question has items, and else to the points. */
  focus(onRubric = usesRubric.get(this.#question) || this.fields.points.hidden) {
    const target = (onRubric && this.fields.buttons.length && this.fields.rubric) || this.fields.numeric;
    target.focus({ preventScroll: true });
    target.select?.();
  }

  submit() {
    this.#form.requestSubmit();
  }

  toggle(number, on) {
    if (!this.fields.toggle(number, on)) return;
    this.fields.showSum(null);
    this.#edited(false);
    this.#save({ finished: false });
  }

  /** Save what is unsaved. Where that fails, show the marker the place and return false. */
  async settle({ confirming = false } = {}) {
    const failure = await this.#save({ finished: true, confirming });
    if (failure && this.#form.isConnected) this.fields[failure.field]?.focus();
    return !failure;
  }

  get #question() {
    return this.#form.dataset.target.split("/").slice(0, 3).join("/");
  }

  /** A reason that was only offered is nothing to save until it has points. */
  #values() {
    const { values, comment } = this.fields;
    const idle = !values.points && values.comment === comment.dataset.offered;
    return idle && !this.#saved.values.comment ? { ...values, comment: "" } : values;
  }

  #readSaved() {
    this.#saved = JSON.parse(part("saved").dataset.state);
    this.fields.showSum(this.#saved.score);
  }

  #restoreDraft() {
    const draft = readDraft(this.#form.dataset.target);
    if (!draft) return;
    if (draft.from.revision !== this.#saved.revision) {
      this.#contest(draft.from, draft.values);
      return;
    }
    this.fields.values = draft.values;
    if (this.unsaved) this.#say("warn", "You typed this earlier, and it is not saved yet.", "Save");
    this.#keepDraft();
  }

  #keepDraft() {
    const draft = { from: this.#contested ?? this.#saved, values: this.#values() };
    keepDraft(this.#form.dataset.target, this.unsaved ? draft : null);
  }

  #edited(inComment) {
    clearTimeout(this.#timer);
    this.#keepDraft();
    if (this.#contested) return;
    this.#say("", this.unsaved ? "Not saved yet." : this.#summary());
    if (inComment) this.#saveAfter(COMMENT_PAUSE_MS);
  }

  #saveAfter(pause) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save({ finished: false }), pause);
  }

  // Saves wait for each other, since each needs the revision that the one before it got.
  #save(options) {
    clearTimeout(this.#timer);
    const values = this.#values();
    this.#lastSave = this.#lastSave.then(() => this.#send(values, options));
    return this.#lastSave;
  }

  async #send(values, { finished, confirming = false }) {
    const { dataset } = this.#form;
    if (this.#contested || !this.#form.isConnected) return { error: "conflict" };
    const untouched = same(values, this.#saved.values) || !this.unsaved;
    if (untouched && !(confirming && this.#saved.changed)) {
      if (!this.unsaved && part("status").className !== "good") this.#say("", this.#summary());
      return null;
    }
    if (!finished && "needsReason" in dataset && values.points && !values.comment) {
      if (part("status").className !== "bad") this.#say("", "Not saved yet: add the reason.");
      return null;
    }
    const reply = await ask(dataset.target, { ...values, revision: this.#saved.revision });
    if (reply.status === 409 && (await this.#page.refresh())) {
      const from = this.#saved;
      this.#readSaved();
      return this.#contest(from, this.#values()) ? reply : null;
    }
    if (reply.error) {
      this.#failed(reply, same(values, this.#values()));
      return reply;
    }
    if (reply.comment !== values.comment && this.fields.values.comment === values.comment) {
      this.fields.comment.value = reply.comment;
    }
    const { revision, points: score, comment } = reply;
    this.#saved = { revision, score, changed: false, by: "", values: { ...values, comment } };
    this.#keepDraft();
    part("changed")?.remove();
    for (const [id, text] of Object.entries(reply.parts)) part(id).textContent = text;
    this.#page.warn(reply.problem);
    this.fields.showSum(score);
    if (!this.unsaved) this.#say("good", this.#summary());
    return null;
  }

  #failed(reply, stillTheSame) {
    const { score } = this.#saved;
    const standing = score === null ? "" : ` The saved mark is still ${score}.`;
    this.#say("bad", `Not saved. ${reply.error}${standing}`, reply.field ? "" : "Try again");
    this.fields[reply.field]?.setAttribute("aria-invalid", "true");
    if (!reply.field && stillTheSame) this.#saveAfter(RETRY_MS);
  }

  /** Lay the marker's changes over a newer mark, and return whether they have anything to decide. */
  #contest(from, mine) {
    const theirs = this.#saved.values;
    const wanted = merged(from.values, mine, theirs);
    this.fields.values = wanted;
    // A save whose reply was lost is no conflict. Confirming work that has just changed is one.
    const agreed = same(wanted, theirs) && !this.#saved.changed;
    this.#contested = agreed ? null : from;
    this.#keepDraft();
    if (agreed) {
      this.#say("good", this.#summary());
      return false;
    }
    const comment = theirs.comment && ` Comment: “${theirs.comment}”`;
    this.#say(
      "bad",
      "Not saved: the mark, its rubric or the work changed after you opened it. " +
        `The page now shows the latest.\n${this.#summary()}${comment}`,
      "Save mine",
    );
    part("both").hidden = wanted.comment.includes(theirs.comment);
    return true;
  }

  async #clicked(button) {
    if (!button) return;
    const { comment } = this.fields;
    if (button.dataset.item) {
      this.toggle(Number(button.dataset.item));
      this.focus(true);
    } else if (button.dataset.comment) {
      if (!comment.value.includes(button.dataset.comment)) {
        comment.value = `${comment.value.trim()}\n\n${button.dataset.comment}`.trim();
      }
      this.#edited(true);
      this.focus();
    } else if (button.id === "discard") {
      this.#contested = null;
      this.fields.values = this.#saved.values;
      this.fields.showSum(this.#saved.score);
      this.#edited(false);
      this.focus();
    } else if (button.id === "insist" || button.id === "both") {
      if (button.id === "both") comment.value = `${this.#saved.values.comment}\n\n${comment.value}`;
      this.#contested = null;
      if (await this.settle({ confirming: true })) this.focus();
    }
  }

  #summary() {
    const { possible, empty } = this.#form.dataset;
    const { score, by, values } = this.#saved;
    if (score === null) return values.comment ? `The comment is saved. ${empty}` : empty;
    return `Saved${by && ` by ${by}`}: ${score} of ${possible}.`;
  }

  #say(tone, text, insist = "") {
    Object.assign(part("status"), { className: tone, textContent: text });
    Object.assign(part("insist"), { hidden: !insist, textContent: insist });
    part("both").hidden = true;
    part("choices").hidden = tone !== "bad" && tone !== "warn";
    for (const field of this.#form.elements) field.removeAttribute("aria-invalid");
    if (tone === "bad") part("choices").scrollIntoView({ block: "nearest" });
  }
}
