// The list of conversations. They are radio buttons, so the list is one stop and the arrows move in it.

import { api } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { loader, searchBox, toast } from "../parts.js";
import { scene } from "./scene.js";

export const symbolOf = ({ id, public: isPublic }) =>
  isPublic ? "hash" : id.startsWith("mail:") ? "mail" : "lock";

/** `open` is given a conversation's id, or null for a pasted message. */
export function conversationList(open) {
  const list = h("div", { class: "choices" });
  const load = loader(list);
  const isOpen = (id) => id === (scene.conversation?.id ?? "");
  const choice = (id, symbol, name, note) =>
    h(
      "label",
      { class: "choice", title: name },
      h("input", {
        type: "radio",
        class: "unseen",
        name: "conversation",
        value: id,
        checked: isOpen(id),
        "data-key": id,
        onchange: () => open(id || null).catch(refuse),
      }),
      icon(symbol),
      h("bdi", {}, name),
      note && h("span", { class: "unseen" }, note),
    );
  const group = (name, found) =>
    found.length > 0 && [
      h("h2", { class: "eyebrow" }, name),
      found.map((each) => choice(each.id, symbolOf(each), each.name, !each.public && ", private")),
    ];
  function markOpen() {
    for (const radio of element.querySelectorAll("[type=radio]")) radio.checked = isOpen(radio.value);
  }

  function refuse(error) {
    markOpen();
    toast(error.message);
  }

  let search = "";
  const refresh = () =>
    load(
      () => api("page/conversations", { search }),
      ({ found, total }) => [
        group(
          "Channels",
          found.filter((each) => each.public),
        ),
        group(
          "Private",
          found.filter((each) => !each.public),
        ),
        total > found.length && h("p", { class: "quiet" }, "Search to find the others."),
        !total &&
          h(
            "p",
            { class: "quiet" },
            search ? "None by that name." : h("a", { href: "#data" }, "Add your own chats"),
          ),
      ],
    );
  const element = h(
    "div",
    { class: "conversations", id: "conversations", role: "radiogroup", "aria-label": "Conversation" },
    searchBox("Find a conversation", (text) => refresh((search = text))),
    choice("", "paste", "Paste a message"),
    list,
  );
  scene.addEventListener("change", markOpen);
  return { element, refresh };
}
