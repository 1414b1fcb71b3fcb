// Requests to `ottermark mark`. Addresses are relative, so that a proxy may put the page anywhere.
// The token arrives after the "#", which a browser never sends.

const PATIENCE_MS = 20_000;
const TOKEN = `ottermark token ${location.pathname}`;
const TAB = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** `named` is the one submission whose names show anyway. `book` tells assignments apart. */
export const session = { names: false, named: "", book: "", marker: "" };

/** Move a token or a ticket from the address into this browser's storage. */
export async function signIn() {
  const [, kind, secret] = location.hash.match(/^#(token|ticket)=(.+)/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", "#/");
  const { token } =
    kind === "token" ? { token: secret } : await send("token", { method: "POST", body: secret });
  if (token) localStorage.setItem(TOKEN, token);
  session.book = "";
}

/** The server's reply with its status. It never throws: a failure is a reply with an `error`. */
export function ask(place, form, options = {}) {
  const body = form && JSON.stringify(form);
  return send(`api${place}`, { method: form ? "PUT" : "GET", body, headers: headers(), ...options });
}

/** Save a student's file to the disk. It returns why it could not, if so. */
export async function download(place, name) {
  const response = await fetch(`api${place}`, { headers: headers() }).catch(() => null);
  if (!response?.ok) return "The file could not be fetched.";
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
  return "";
}

function headers() {
  return {
    "X-Token": localStorage.getItem(TOKEN) ?? "",
    "X-Tab": TAB,
    "X-Names": session.names ? "shown" : session.named,
    ...(session.book && { "X-Book": session.book }),
  };
}

async function send(url, options) {
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    return { ...(await response.json()), status: response.status };
  } catch {
    return { error: "The server does not answer. Is `ottermark mark` still running?" };
  }
}
