// Joining two people into one, and splitting one again.

import { api, turns } from "../api.js";
import { fill, h } from "../dom.js";
import { accountName, count, title } from "../format.js";
import { recast } from "../home.js";
import { ask, attempt, button, check, field, searchBox, toast } from "../parts.js";

const JOINING =
  "They become one person, who is offered all that either could read and is erased as one. " +
  "You can split them again.";

function join(person, onChanged) {
  const choice = h("select", { required: true });
  const warning = h("div", { class: "stack" });
  const [nextSearch, nextChoice] = [turns(), turns()];
  let checking;

  const search = attempt(async (text) => {
    const isNewest = nextSearch();
    const { found } = await api("page/people", { search: text });
    const option = ({ id, name, messages }) =>
      h("option", { value: id }, `${name}${name === id ? "" : ` (${id})`} · ${count(messages, "message")}`);
    if (!isNewest()) return;
    fill(choice, h("option", { value: "" }, "Choose…"), found.filter(({ id }) => id !== person.id).map(option));
    fill(warning);
  });

  async function warn() {
    const isNewest = nextChoice();
    fill(warning);
    const shared = choice.value ? await api("page/shared-chats", { user: person.id, other: choice.value }) : [];
    if (!isNewest() || !shared.length) return;
    const where = h("bdi", {}, shared.map(title).join("; "));
    fill(
      warning,
      h("p", { class: "notice" }, "Both write in ", where, ", so they are most likely two people."),
      check("They are one person, whose name or account changed", h("input", { type: "checkbox", required: true })),
    );
  }

  choice.addEventListener("change", () => (checking = warn()).catch(() => {})); // `submit` shows the failure.
  search("");
  return ask({
    title: `Who else is ${person.name}?`,
    fields: [searchBox("Search people", search), field("The same person as", choice, JOINING), warning],
    action: "Join",
    submit: async () => {
      await checking;
      if (!choice.form.reportValidity()) throw new Error("Confirm that they are one person, or cancel.");
      await api("page/join", { user: person.id, other: choice.value });
      toast("They are one person now.");
      await recast();
      onChanged(person.id);
    },
  });
}

function split(account, rest, onChanged) {
  const name = accountName(account);
  return ask({
    title: `Split off ${name}?`,
    fields: h("p", {}, `They become a person of their own, with their ${count(account.messages, "message")}.`),
    action: "Split",
    submit: async () => {
      await api("page/split", { id: account.id });
      toast(`${name} is a separate person now.`);
      await recast();
      onChanged(rest[0].id);
    },
  });
}

/** `onChanged` is given an id of the person to show next. */
export function knownAs(person, accounts, onChanged) {
  const row = (account) =>
    h(
      "li",
      { class: "row spread" },
      h(
        "span",
        {},
        h("bdi", {}, accountName(account)),
        h("span", { class: "quiet" }, ` · ${count(account.messages, "message")}`),
      ),
      accounts.length > 1 &&
        button("Split off", () => split(account, accounts.filter((each) => each !== account), onChanged), {
          kind: "small",
          "aria-label": `Split off ${accountName(account)}`,
        }),
    );
  return [
    h("ul", { class: "ruled" }, accounts.map(row)),
    h(
      "div",
      {},
      button("Join with someone…", () => join(person, onChanged)),
    ),
  ];
}
