// The messages on screen. Any of them can be chosen as the one to answer.

import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { avatar } from "../parts.js";
import { scene } from "./scene.js";

const RUNS_ON_MS = 10 * 60 * 1000;

function row(message, at, messages) {
  const person = scene.person(message.author);
  const before = messages[at - 1];
  const isSoon = new Date(message.time) - new Date(before?.time) < RUNS_ON_MS;
  const runsOn = isSoon && before.author === message.author && before.thread === message.thread;
  const isInThread = message.thread && message.thread !== message.id && !message.subject;
  const note = [message.unsaved ? "not stored" : when(message.time), isInThread && "in a thread"]
    .filter(Boolean)
    .join(" · ");
  const onchange = () => scene.update(scene.casting(at, scene.user));
  const reactions = Object.entries(message.reactions ?? {});
  return h(
    "li",
    { class: runsOn ? "message runs-on" : "message" },
    avatar(person),
    h(
      "div",
      { class: "said" },
      h("div", { class: runsOn ? "unseen" : "byline" }, h("bdi", {}, person.name), " ", h("time", {}, note)),
      message.subject &&
        message.subject !== before?.subject &&
        h("p", { class: "subject", dir: "auto" }, message.subject),
      h("p", { class: "text", dir: "auto", id: `message-${at}` }, message.text),
      reactions.length > 0 &&
        h(
          "div",
          { class: "reactions" },
          reactions.map(([emoji, times]) => h("span", {}, `${emoji} ${times}`)),
        ),
    ),
    h(
      "label",
      { class: "answer-this" },
      h("input", {
        type: "radio",
        class: "unseen",
        name: "answered",
        "aria-describedby": `message-${at}`,
        onchange,
      }),
      "Reply to this",
    ),
  );
}

export function transcript() {
  const list = h("ol", { "aria-label": "Messages" });
  const element = h("div", { class: "transcript" }, list);
  let shown;
  scene.addEventListener("change", () => {
    element.hidden = !scene.conversation;
    if (!scene.conversation) return;
    if (shown !== scene.messages) {
      fill(list, (shown = scene.messages).map(row));
      element.scrollTop = 0; // It is laid out from the bottom, so this is the newest message.
    }
    [...list.children].forEach((item, at) => {
      item.querySelector("input").checked = at === scene.at;
      item.classList.toggle("later", at > scene.at);
    });
  });
  return element;
}
