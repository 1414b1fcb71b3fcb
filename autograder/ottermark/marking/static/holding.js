// Keeping the open answer from being handed to a colleague, for as long as its marker is there.

import { ask } from "./server.js";

const EVERY_MS = 20_000;
const AWAY_AFTER_MS = 10 * 60_000;

let lastSeen = Date.now();

async function hold() {
  const form = document.getElementById("mark");
  if (!form?.dataset.hold || Date.now() - lastSeen > AWAY_AFTER_MS) return;
  const { other, error } = await ask(form.dataset.hold, {});
  if (error || !form.isConnected) return;
  const notice = document.getElementById("taken");
  notice.hidden = !other;
  notice.querySelector("bdi").textContent = other;
}

function seen() {
  const wasAway = Date.now() - lastSeen > AWAY_AFTER_MS;
  lastSeen = Date.now();
  if (wasAway) hold();
}

setInterval(hold, EVERY_MS);
for (const type of ["keydown", "pointermove", "wheel"]) addEventListener(type, seen);
addEventListener("online", hold);
addEventListener("pagehide", () => ask("/leave", {}, { keepalive: true }));
