// What the home holds, and undoing an import.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { aftermath } from "../erasing.js";
import { count, when } from "../format.js";
import { home, recast } from "../home.js";
import { ask, button, stats, toast } from "../parts.js";

function undo({ id, name, only }) {
  const file = h("bdi", {}, name);
  return ask({
    title: "Undo this import?",
    fields: [
      only
        ? h("p", {}, `This removes the ${count(only, "message")} that came only from `, file, ".")
        : h("p", {}, "No message came only from ", file, ", so none is removed."),
      h("p", {}, "Your own copy of the export is untouched, and you can add it again."),
      aftermath(),
    ],
    action: only ? `Remove ${count(only, "message")}` : "Undo it",
    kind: "danger",
    submit: async () => {
      const removed = await api("page/undo", { id });
      toast(`Undid the import, and removed ${count(removed, "message")}.`);
      await recast();
    },
  });
}

/** When an earlier import is undone, a later one is left as the only source of messages that it repeated. */
function brought({ new: added, only }) {
  return added || only ? count(Math.max(added, only), "message") : "Nothing new";
}

function row(source) {
  return h(
    "li",
    { class: "row spread" },
    h(
      "div",
      {},
      h("bdi", { class: "file" }, source.name),
      h("p", { class: "quiet" }, `${brought(source)} · ${when(source.time)}`),
    ),
    button("Undo", () => undo(source), {
      kind: "bare small",
      "aria-label": `Undo the import of ${source.name}`,
      "data-key": source.id,
    }),
  );
}

export function contents() {
  const element = h("aside", { class: "card stack", "aria-label": "In this home" });
  const render = () => {
    const { imports } = home.overview;
    fill(
      element,
      h("h2", {}, "In this home"),
      stats(home.overview),
      h("h3", { class: "eyebrow" }, "Imports"),
      imports.length
        ? h("ul", { class: "ruled" }, imports.map(row))
        : h("p", { class: "quiet" }, "None yet."),
      home.overview.messages > 0 &&
        h(
          "p",
          { class: "quiet" },
          "To erase, join or split people, go to ",
          h("a", { href: "#review/people" }, "People"),
          ". To erase a conversation, open it in Write and choose the bin.",
        ),
    );
  };
  home.addEventListener("change", render);
  render();
  return element;
}
