// Moving between the views that the server renders. No view is left with a mark unsaved.

import { MarkForm } from "./form.js";
import { handleKey } from "./keys.js";
import { ask, settings, signIn } from "./server.js";

const main = document.querySelector("main");
const problem = document.getElementById("problem");
const names = document.getElementById("names");

let here = "/";
let form = null;
let moving = false;

function warn(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

async function load(place) {
  const reply = await ask(place);
  warn(reply.error ?? reply.problem);
  if (reply.error) return false;
  main.innerHTML = reply.html;
  here = reply.place;
  const element = document.getElementById("mark");
  form = element && new MarkForm(element, { go, reload, warn });
  return true;
}

async function reload() {
  return (await load(here)) && form;
}

async function go(place, { confirming = false, remember = true } = {}) {
  if (moving) return false;
  moving = true;
  main.ariaBusy = "true";
  const from = here;
  const arrived = (!form || (await form.settle({ confirming }))) && (await load(place));
  if (arrived) {
    if (here !== from) scrollTo(0, 0);
    if (form) form.focus();
    else (main.querySelector("[data-start]") ?? main.querySelector("h1")).focus();
  }
  history[remember && here !== from ? "pushState" : "replaceState"](null, "", `#${here}`);
  moving = false;
  main.ariaBusy = "false";
  return arrived;
}

async function followAddress() {
  await signIn();
  await go(location.hash.slice(1) || "/", { remember: false });
}

async function toggleNames() {
  settings.names = !settings.names;
  if (!(await go(here))) settings.names = !settings.names;
  names.ariaPressed = String(settings.names);
}

async function find(event) {
  event.preventDefault();
  const found = document.getElementById("found");
  const text = document.getElementById("search").value;
  const reply = await ask(`/find?${new URLSearchParams({ text })}`);
  warn(reply.error ?? reply.problem);
  found.innerHTML = reply.html ?? "";
  found.querySelector("a")?.focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.getAttribute("href").slice(1));
  }
  const source = event.target.closest("#source");
  if (source) source.ariaPressed = String(source.ariaPressed !== "true");
});
document.addEventListener("submit", (event) => event.target.id === "find" && find(event));
// What is typed on the way to the next answer would land on the last one.
document.addEventListener("beforeinput", (event) => moving && event.preventDefault());
document.addEventListener("keydown", (event) => moving || handleKey(event, form));
names.addEventListener("click", toggleNames);
addEventListener("hashchange", followAddress);
addEventListener("beforeunload", (event) => form?.unsaved && event.preventDefault());

followAddress();
