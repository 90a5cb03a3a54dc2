// Intents and their replies.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, folded, number } from "../format.js";
import { icon } from "../icons.js";
import { attempt, button, empty, loader, searchBox } from "../parts.js";
import { decisions } from "./decisions.js";

const INTENTS_AT_ONCE = 24;
const REPLIES_AT_FIRST = 5;
const FILTERS = {
  "All replies": () => true,
  "Used here": (reply) => reply.uses > 0,
  Blocked: (reply) => reply.status === "blocked",
  Added: (reply) => reply.status === "saved",
};
const BADGES = {
  blocked: ["blocked", "Never offered"],
  saved: ["added", "Offered to everyone, for messages like its examples"],
  approved: ["approved", "Reviewed, and fit to share"],
  "authors only": ["personal", "Offered only to those who wrote it"],
};

export function replies() {
  const [list, tally] = [h("div", { class: "stack" }), h("span", { class: "quiet", role: "status" })];
  const load = loader(list);
  const opened = new Set();
  let intents = [],
    search = "",
    most = INTENTS_AT_ONCE;

  const refresh = () =>
    load(
      () => api("page/replies"),
      (found) => ((intents = found), render()),
    );
  const decide = decisions(() => intents, refresh);
  const redraw = (limit = INTENTS_AT_ONCE) => {
    most = limit;
    fill(list, render());
  };
  const filter = h(
    "select",
    { "aria-label": "Which replies", onchange: () => redraw() },
    Object.keys(FILTERS).map((name) => h("option", {}, name)),
  );

  function row(reply) {
    const { text, status, uses } = reply;
    const action = (label, key, work) =>
      button(
        label,
        attempt(async () => work(text)),
        { kind: "bare small", "aria-label": `${label} ${text}`, "data-key": `${key} ${text}` },
      );
    const [label, work] = { blocked: ["Unblock", decide.unblock], saved: ["Remove", decide.remove] }[
      status
    ] ?? ["Block", decide.block];
    const badge = BADGES[status];
    return h(
      "li",
      { class: status === "blocked" ? "reply blocked" : "reply" },
      h(
        "span",
        {},
        h("bdi", {}, text),
        " ",
        badge && h("span", { class: `badge ${badge[0]}`, title: badge[1] }, badge[0]),
      ),
      h("span", { class: "uses quiet" }, uses > 0 && [number(uses), h("span", { class: "unseen" }, " uses")]),
      action("Move", "move", decide.move),
      action(label, "block", work),
    );
  }

  function card({ intent, polarity, uses, members }) {
    const isOpen = opened.has(intent);
    const toggle = () => {
      opened[isOpen ? "delete" : "add"](intent);
      redraw(most);
    };
    return h(
      "section",
      { class: "card intent" },
      h(
        "header",
        { class: "row spread" },
        h(
          "h2",
          {},
          h("bdi", {}, intent),
          " ",
          polarity !== "neutral" && h("span", { class: `badge ${polarity}` }, polarity),
        ),
        h("span", { class: "quiet" }, uses ? count(uses, "use") : "not used yet"),
      ),
      h("ul", {}, members.slice(0, isOpen ? undefined : REPLIES_AT_FIRST).map(row)),
      members.length > REPLIES_AT_FIRST &&
        button(isOpen ? "Show fewer" : `Show all ${number(members.length)}`, toggle, {
          kind: "link",
          "aria-expanded": String(isOpen),
          "data-key": `open ${intent}`,
        }),
    );
  }

  function render() {
    const holds = (text) => folded(text).includes(search);
    const narrowed = (each) => {
      const isNamed = holds(each.intent.replaceAll("-", " ")) || holds(each.intent);
      return {
        ...each,
        members: each.members.filter(
          (reply) => FILTERS[filter.value](reply) && (isNamed || holds(reply.text)),
        ),
      };
    };
    const found = intents.map(narrowed).filter((each) => each.members.length);
    const total = found.reduce((sum, each) => sum + each.members.length, 0);
    fill(tally, `${count(total, "reply", "replies")} in ${count(found.length, "intent")}`);
    if (!found.length) return empty("search", "No replies match", "Try other words, or show all replies.");
    return [
      h("div", { class: "grid" }, found.slice(0, most).map(card)),
      found.length > most &&
        button("Show more intents", () => redraw(most + INTENTS_AT_ONCE), {
          kind: "more",
          "data-key": "more",
        }),
    ];
  }

  const onSearch = (text) => {
    search = folded(text);
    redraw();
  };
  const tools = h(
    "div",
    { class: "row tools" },
    searchBox("Search replies and intents", onSearch),
    filter,
    tally,
    button([icon("plus"), "Add a reply"], decide.add, { kind: "primary" }),
  );
  return { element: h("div", { class: "stack" }, tools, list), show: refresh };
}
