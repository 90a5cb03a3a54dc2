// The administering token, for servers that have one. It is kept for this tab alone.

import { h } from "./dom.js";
import { ask, field } from "./parts.js";

const KEY = "sayback-token";
let asking = null;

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
      "The value of SAYBACK_ADMIN_TOKEN. It is forgotten when you close this tab.",
    ),
    fault: sent.Authorization && fault,
    action: "Continue",
    required: true,
    submit: () => sessionStorage.setItem(KEY, input.value.trim()),
  }).finally(() => (asking = null));
  await asking;
}
