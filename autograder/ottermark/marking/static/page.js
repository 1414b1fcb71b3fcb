// Moving between the views that the server renders. No view is left with a mark unsaved.

import { announce, fieldsOf, forgetTexts, restoreTexts } from "./actions.js";
import { draftedPlaces } from "./drafts.js";
import { MarkForm } from "./form.js";
import "./holding.js";
import { handleKey } from "./keys.js";
import { ask, download, session, signIn } from "./server.js";

const PAUSE_MS = 600;

const part = (id) => document.getElementById(id);
const main = document.querySelector("main");

let here = "/";
let form = null;
let moving = false;
let lastIgnored = -Infinity;
let sought = "";

function warn(text) {
  Object.assign(part("problem"), { textContent: text, hidden: !text });
}

async function load(place) {
  const reply = await ask(place);
  warn(reply.error ?? reply.problem);
  if (reply.error) return false;
  Object.assign(session, { book: reply.book, marker: reply.marker });
  part("marker").textContent = reply.marker;
  main.innerHTML = reply.html;
  if (reply.place !== here) scrollTo(0, 0);
  here = reply.place;
  form = part("mark") && new MarkForm(part("mark"), { go, refresh, warn });
  complete();
  if (form) form.focus();
  else (main.querySelector("[data-start]") ?? main.querySelector("h1")).focus({ preventScroll: true });
  if (here === "/") await completeOverview();
  return true;
}

/** Bring the view up to date around the form, which the marker may be typing in. */
async function refresh() {
  const reply = await ask(here);
  if (reply.error) return false;
  const fresh = Object.assign(document.createElement("template"), { innerHTML: reply.html });
  for (const live of fresh.content.querySelectorAll("[data-live]")) part(live.id).replaceWith(live);
  complete();
  return true;
}

function complete() {
  restoreTexts();
  for (const time of main.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString([], style);
  }
}

async function completeOverview() {
  session.named = "";
  for (const place of draftedPlaces()) {
    const textContent = decodeURIComponent(place).split("/").slice(2).join(" ");
    const link = Object.assign(document.createElement("a"), { href: `#${place}`, textContent });
    Object.assign(part("drafts"), { hidden: false }).append(" ", link);
  }
  part("search").value = sought;
  if (sought) await find();
}

/** Do one thing at a time, once the open mark is saved. */
async function step(work, { confirming = false, remember = true } = {}) {
  if (moving) return false;
  moving = true;
  main.setAttribute("aria-busy", "true");
  const from = here;
  try {
    return (!form || (await form.settle({ confirming }))) && (await work());
  } finally {
    history[remember && here !== from ? "pushState" : "replaceState"](null, "", `#${here}`);
    moving = false;
    main.setAttribute("aria-busy", "false");
  }
}

function go(place, options) {
  announce();
  return step(() => load(place), options);
}

function act(source) {
  return step(async () => {
    const reply = await ask(source.dataset.action, fieldsOf(source));
    if (reply.error) {
      if (reply.status === 409) await load(here);
      warn(reply.error);
      source.elements[reply.field]?.focus();
      return;
    }
    forgetTexts(source);
    if ((await load(reply.place ?? here)) && reply.item && form) {
      form.toggle(reply.item, true);
      form.focus(true);
    }
    announce(reply);
  });
}

async function followAddress() {
  await signIn();
  await go(location.hash.slice(1) || "/", { remember: false });
}

async function toggleNames() {
  session.names = !session.names;
  session.named = "";
  if (!(await go(here))) session.names = !session.names;
  part("names").setAttribute("aria-pressed", session.names);
}

async function find() {
  const found = part("found");
  sought = part("search").value;
  const reply = await ask(`/find?${new URLSearchParams({ text: sought })}`);
  warn(reply.error ?? reply.problem);
  found.innerHTML = reply.html ?? "";
  return found;
}

/** What is typed on the way to an answer is ignored to its end, or "1.5" could become ".5". */
function isEarly(event) {
  if (!moving && event.timeStamp - lastIgnored > PAUSE_MS) return false;
  if (event.ctrlKey || event.metaKey || event.key.length > 1) return moving;
  event.preventDefault();
  if (!form) return true;
  lastIgnored = event.timeStamp;
  announce({ notice: "What you typed while the page was loading was ignored." });
  return true;
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    session.named = link.dataset.named ?? session.named;
    go(link.getAttribute("href").slice(1));
  }
  const source = event.target.closest("#source");
  source?.setAttribute("aria-pressed", source.getAttribute("aria-pressed") !== "true");
  const file = event.target.closest("[data-download]");
  if (file) warn(await download(file.dataset.download, file.dataset.name));
  // Otherwise Enter would press the same button again.
  if (source || file) form?.focus();
});
document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (event.target.dataset.action) act(event.target);
  if (event.target.id === "find") (await find()).querySelector("a")?.focus();
});
document.addEventListener("beforeinput", (event) => moving && event.preventDefault());
document.addEventListener("keydown", (event) => isEarly(event) || handleKey(event, form));
part("names").addEventListener("click", toggleNames);
addEventListener("hashchange", followAddress);
addEventListener("beforeunload", (event) => form?.unsaved && event.preventDefault());

followAddress();
