// The admin token, from a sign-in link or typed in. It is kept for this tab alone.

import { h } from "./dom.js";
import { ask, field } from "./parts.js";

const KEY = "sayback-token";
const LINK = /^#sign-in=([\w-]*)/;
let asking = null;
let linkFault = null;

/** If the address is a sign-in link, takes its code out of the address bar and exchanges it for the token. */
async function followLink() {
  const [, code] = LINK.exec(location.hash) ?? [];
  if (code === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const response = await fetch("sign-in", { method: "POST", headers: { "Sayback-Sign-In": code } });
    const { token, detail } = await response.json();
    if (!response.ok) return void (linkFault = detail);
    sessionStorage.setItem(KEY, token);
    if (asking) location.reload();
  } catch {
    // The page's first request will say that the server is not answering.
  }
}

/** Requests wait for this. */
export const signedIn = followLink();
// A link that is pasted into a tab which already shows the page does not load it again.
addEventListener("hashchange", followLink);

export function authorization() {
  const token = sessionStorage.getItem(KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Resolves when there is a token other than the one that was `sent` and refused. */
export async function askForToken(sent, status) {
  if (authorization().Authorization !== sent.Authorization) return;
  const fault = status === 403 ? "That token is only for asking." : "That token is wrong.";
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
  });
  asking ??= ask({
    title: "This server needs a token",
    fields: field(
      "Token",
      input,
      "Open the link that the server printed, or paste what “sayback token show” prints. " +
        "The token is forgotten when you close this tab.",
    ),
    fault: linkFault ?? (sent.Authorization && fault),
    action: "Continue",
    required: true,
    submit: () => sessionStorage.setItem(KEY, input.value.trim()),
  }).finally(() => (asking = null));
  linkFault = null;
  await asking;
}
