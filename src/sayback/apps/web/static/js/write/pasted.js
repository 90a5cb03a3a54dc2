// A message or a mail from anywhere else.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { title } from "../format.js";
import { attempt, field } from "../parts.js";
import { scene } from "./scene.js";

const PAUSE_MS = 200;
const HEADER = /^(from|to|cc|bcc|reply-to|date|sent|subject):(.*)$/i;

/** A copied mail often starts with its headers, which are not part of what was said. */
function withoutHeaders(pasted) {
  const lines = pasted.trim().split("\n");
  const headers = {};
  while (HEADER.test(lines[0] ?? "")) {
    const [, name, value] = lines.shift().match(HEADER);
    headers[name.toLowerCase()] = value.trim();
  }
  const isMail = "subject" in headers || Object.keys(headers).length > 1;
  return isMail ? { ...headers, text: lines.join("\n").trim() } : { text: pasted.trim() };
}

/** `onReplaced` is called when one message gives way to another. */
export function pasted(onReplaced) {
  let timer,
    sender = null,
    isReplacing = false,
    places = [];
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => read(), PAUSE_MS);
  };
  const onchange = () => scene.update({ where: places.find((each) => each.id === where.value) ?? null });
  const placeholder = "Paste a chat message or a whole mail here";
  const body = h("textarea", { dir: "auto", maxlength: 200000, placeholder });
  const subject = h("input", { dir: "auto", maxlength: 1000, placeholder: "For mail", oninput });
  const where = h("select", { onchange });
  const element = h(
    "div",
    { class: "pasted" },
    field("The message to answer", body),
    h("div", { class: "pair" }, field("Subject", subject), field("Replying in", where)),
  );

  // Whatever is pasted into a message, or typed over all of it, may be someone else's.
  body.addEventListener("beforeinput", ({ inputType }) => {
    const { value, selectionStart, selectionEnd } = body;
    const isWhole = value.slice(selectionStart, selectionEnd).trim() === value.trim();
    isReplacing = isWhole || /^(insertFrom|history)/.test(inputType);
  });
  body.addEventListener("input", () => {
    const isNext = scene.answered && (isReplacing || !body.value.trim());
    isReplacing = false;
    if (!isNext) return oninput();
    [sender, subject.value] = [null, ""];
    onReplaced();
    read({ to: null });
  });

  /** The recipient follows the `From:` line as it comes, changes or goes. */
  function read(parts) {
    clearTimeout(timer);
    if (scene.conversation) return;
    const mail = withoutHeaders(body.value);
    const message = { text: mail.text, subject: subject.value.trim() || mail.subject || null };
    const address = mail.from
      ?.toLowerCase()
      .split(/[\s<>]+/)
      .find((part) => part.includes("@"));
    const found = address?.length <= 1000 ? address : null;
    const recipient = found === sender ? parts : { to: found };
    sender = found;
    scene.update({ messages: message.text ? [message] : [], at: message.text ? 0 : -1, ...recipient });
  }

  const listPlaces = attempt(async () => {
    places = (await api("page/conversations", {})).found;
    fill(
      where,
      h("option", { value: "" }, "Anywhere"),
      places.map((each) => h("option", { value: each.id, selected: each.id === scene.where?.id }, title(each))),
    );
  });

  scene.addEventListener("change", () => (element.hidden = Boolean(scene.conversation)));
  return {
    element,
    open({ text, subject: given, ...parts }) {
      if (text !== undefined) [body.value, subject.value] = [text, given ?? ""];
      sender = null;
      fill(where);
      Object.assign(scene, { conversation: null, where: null }, parts);
      read();
      listPlaces();
    },
  };
}
