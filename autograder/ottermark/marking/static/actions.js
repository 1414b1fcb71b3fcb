// The forms that make a change in one step, and the line that says what came of it.

import { keepDraft, readDraft } from "./drafts.js";

const notice = document.getElementById("notice");

const draftName = ({ form, name }) => `${name} ${form.dataset.action} ${form.dataset.name ?? ""}`;

export function fieldsOf(form) {
  const data = new FormData(form);
  return { ...Object.fromEntries(data), chosen: data.getAll("chosen") };
}

export function restoreTexts() {
  for (const field of document.querySelectorAll("[data-keep]")) {
    field.value = readDraft(draftName(field)) ?? field.value;
  }
}

export function forgetTexts(form) {
  for (const field of form.querySelectorAll("[data-keep]")) keepDraft(draftName(field), null);
}

export function announce({ notice: text = "", undo, link } = {}) {
  notice.hidden = !text;
  notice.querySelector("span").textContent = text;
  Object.assign(notice.querySelector("form"), { hidden: !undo }).dataset.action = undo ?? "";
  const address = notice.querySelector("input");
  address.hidden = !link;
  address.value = link ? new URL(link, location.href) : "";
  if (link) address.select();
}

document.addEventListener("input", ({ target }) => {
  if (!("keep" in target.dataset)) return;
  keepDraft(draftName(target), target.value === target.defaultValue ? null : target.value);
});
