// Erasing a person or a conversation. Each says how much goes, and asks first.

import { api } from "./api.js";
import { h } from "./dom.js";
import { accountName, count, title } from "./format.js";
import { home, recast } from "./home.js";
import { ask, toast } from "./parts.js";

const FOR_GOOD = "This cannot be undone, and importing them again will not bring them back.";

/** What else goes whenever messages are removed. */
export const aftermath = () =>
  h(
    "p",
    { class: "quiet" },
    "The models are rebuilt without them.",
    home.overview.report && " The report is deleted too, as it may quote them. To keep it, download it first.",
  );

/** Resolves to whether it was done. */
async function erase(what, name, messages, fields) {
  if (document.querySelector("dialog[open]")) return false; // A double click asks once.
  let erased;
  await ask({
    title: `Erase ${name}?`,
    fields: [fields, h("p", {}, FOR_GOOD), aftermath()],
    action: `Erase ${count(messages, "message")}`,
    kind: "danger",
    submit: async () => (erased = await api("page/erase", what)),
  });
  if (erased === undefined) return false;
  toast(`Erased ${count(erased, "message")}.`);
  home.dispatchEvent(new Event("erased"));
  await recast();
  return true;
}

export async function erasePerson(user) {
  const { person, accounts } = await api("page/person", { user });
  const line = (each) => h("li", {}, h("bdi", {}, accountName(each)), `: ${count(each.messages, "message")}`);
  return erase({ user }, person.name, person.messages, [
    user === home.overview.me && h("p", { class: "notice" }, "This is you."),
    h("p", {}, `Their name and all that they wrote are erased: ${count(person.messages, "message")}.`),
    accounts.length > 1 && h("ul", { class: "lines" }, accounts.map(line)),
  ]);
}

export async function eraseConversation(channel) {
  const { conversation } = await api("page/conversation", { channel });
  const { messages } = conversation;
  const about = `All that was written in it is erased, whoever wrote it: ${count(messages, "message")}.`;
  return erase({ channel }, title(conversation), messages, h("p", {}, about));
}
