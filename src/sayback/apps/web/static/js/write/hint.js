// "This may fit #channel better", with the reason.

import { api, turns } from "../api.js";
import { fill, h } from "../dom.js";
import { title } from "../format.js";
import { icon } from "../icons.js";
import { button } from "../parts.js";
import { scene } from "./scene.js";

const PAUSE_MS = 350;

/** Routing calls every place "#name", which would make a private one look public. */
async function route(request) {
  const answer = await api("v1/route", request);
  if (!answer.move_to) return answer;
  const { conversation } = await api("page/conversation", { channel: answer.move_to });
  const named = title(conversation);
  return { ...answer, title: named, reason: answer.reason.replace(`#${answer.channels[0].name}`, () => named) };
}

/** `move` is given the channel to take the draft to. */
export function hint(textarea, move) {
  const element = h("div", { class: "hint", role: "status" });
  const nextTurn = turns();
  let timer, dismissed, shown;

  function show(answer) {
    const target =
      answer?.move_to !== dismissed && answer?.channels.find((each) => each.channel === answer.move_to);
    const key = target && `${target.channel} ${answer.reason}`;
    if (key === shown) return;
    shown = key;
    const dismiss = () => {
      dismissed = target.channel;
      show(null);
      textarea.focus();
    };
    fill(
      element,
      target && [
        icon("signpost"),
        h(
          "p",
          {},
          h("strong", {}, "This may fit ", h("bdi", {}, answer.title), " better. "),
          answer.reason,
        ),
        button("Move it there", () => move(target.channel), { kind: "link" }),
        button(icon("close"), dismiss, { kind: "bare square", "aria-label": "Dismiss the hint" }),
      ],
    );
  }

  function refresh() {
    const isNewest = nextTurn();
    const request = { text: textarea.value.trim(), channel: scene.where?.id, user: scene.user };
    clearTimeout(timer);
    if (!request.text) dismissed = undefined;
    if (!request.text || !request.channel) return show(null);
    timer = setTimeout(async () => {
      const answer = await route(request).catch(() => null); // No hint is better than an error here.
      if (isNewest()) show(answer);
    }, PAUSE_MS);
  }

  textarea.addEventListener("input", refresh);
  scene.addEventListener("change", () => {
    show(null);
    refresh();
  });
  return element;
}
