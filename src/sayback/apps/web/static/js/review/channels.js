// Each channel's fingerprint: the words that it talks about.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, folded } from "../format.js";
import { button, empty, loader, searchBox, toData } from "../parts.js";

const CHANNELS_AT_ONCE = 24;
const WORDS_SHOWN = 24;

function card({ name, messages, words, closest }) {
  const shown = words.slice(0, WORDS_SHOWN);
  const [most, least] = [shown[0]?.[1], shown.at(-1)?.[1]];
  const word = ([text, weight]) =>
    h(
      "li",
      { style: { "--share": most > least ? (weight - least) / (most - least) : 0.5 } },
      h("bdi", {}, text),
    );
  return h(
    "section",
    { class: "card stack" },
    h(
      "header",
      { class: "row spread" },
      h("h2", {}, h("bdi", {}, name)),
      h("span", { class: "quiet" }, `from ${count(messages, "message")}`),
    ),
    h("ol", { class: "fingerprint", "aria-label": "Its words, the most telling first" }, shown.map(word)),
    closest?.words.length > 0 &&
      h(
        "p",
        { class: "quiet" },
        "Closest to ",
        h("bdi", {}, closest.name),
        `, sharing ${closest.words.slice(0, 3).join(", ")}`,
      ),
  );
}

export function channels() {
  const list = h("div", { class: "stack" });
  const load = loader(list);
  let all = [],
    search = "",
    most = CHANNELS_AT_ONCE;

  function render() {
    if (!all.length) {
      const text = "A fingerprint is what a channel talks about. Direct chats and mail threads have none.";
      return empty("hash", "No fingerprints yet", text, toData("Add an export, and train"));
    }
    const found = all.filter(({ name, words }) =>
      [name, ...words.map(([text]) => text)].some((text) => folded(text).includes(search)),
    );
    if (!found.length) return empty("search", "No channels match", "Try another name or word.");
    const more = () => {
      most += CHANNELS_AT_ONCE;
      fill(list, render());
    };
    return [
      h("div", { class: "grid narrow" }, found.slice(0, most).map(card)),
      found.length > most && button("Show more channels", more, { kind: "more", "data-key": "more" }),
    ];
  }

  const onSearch = (text) => {
    search = folded(text);
    fill(list, render());
  };
  const tools = h(
    "div",
    { class: "row tools" },
    searchBox("Search channels and their words", onSearch),
    h("span", { class: "quiet" }, "Drafts are routed by words like these. The larger, the more one weighs."),
  );
  return {
    element: h("div", { class: "stack" }, tools, list),
    show: () =>
      load(
        () => api("page/channels"),
        (found) => ((all = found), render()),
      ),
  };
}
