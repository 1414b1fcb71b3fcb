// What was typed and not yet saved. It stays in this browser through a reload or a crash.

import { session } from "./server.js";

const prefix = () => `ottermark draft ${JSON.stringify([session.book, session.marker])} `;

export function readDraft(name) {
  return JSON.parse(localStorage.getItem(prefix() + name));
}

/** A `draft` of null deletes it. */
export function keepDraft(name, draft) {
  if (draft === null) localStorage.removeItem(prefix() + name);
  else localStorage.setItem(prefix() + name, JSON.stringify(draft));
}

/** The places that have an unsaved mark. Other drafts' names do not start with a slash. */
export function draftedPlaces() {
  const names = Object.keys(localStorage).filter((key) => key.startsWith(`${prefix()}/`));
  return names.map((key) => key.slice(prefix().length));
}
