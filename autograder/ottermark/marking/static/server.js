// Requests to `ottermark mark`. The token arrives after the "#", which a browser never sends.

const PATIENCE_MS = 45_000;

export const settings = { names: false };

/** Move a token or a ticket from the address into this origin's storage. */
export async function signIn() {
  const [, kind, secret] = location.hash.match(/^#(token|ticket)=(.+)/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", "#/");
  const { token } =
    kind === "token" ? { token: secret } : await send("/token", { method: "POST", body: secret });
  if (token) localStorage.setItem("token", token);
}

/** The server's reply with its status. It never throws: a failure is a reply with an `error`. */
export function ask(place, form) {
  return send(`/api${place}`, {
    method: form ? "PUT" : "GET",
    body: form && JSON.stringify(form),
    headers: {
      Authorization: `Bearer ${localStorage.getItem("token")}`,
      "X-Names": settings.names ? "shown" : "hidden",
    },
  });
}

async function send(url, options) {
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    return { ...(await response.json()), status: response.status };
  } catch {
    return { error: "The server does not answer. Is `ottermark mark` still running?" };
  }
}
