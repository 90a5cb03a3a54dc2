// What the home holds, and undoing an import.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, when } from "../format.js";
import { home, refreshHome } from "../home.js";
import { ask, button, stats } from "../parts.js";

function undo({ id, name }) {
  return ask({
    title: "Undo this import?",
    fields: h(
      "p",
      {},
      "The messages that came from ",
      h("bdi", {}, name),
      " are removed, and the models are rebuilt without them. Your own copy of the export is untouched.",
    ),
    action: "Remove them",
    kind: "danger",
    submit: async () => {
      await api("page/undo", { id });
      await refreshHome();
    },
  });
}

function row(source) {
  return h(
    "li",
    { class: "row spread" },
    h(
      "div",
      {},
      h("bdi", { class: "file" }, source.name),
      h("p", { class: "quiet" }, `${count(source.messages, "message")} · ${when(source.time)}`),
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
    );
  };
  home.addEventListener("change", render);
  render();
  return element;
}
