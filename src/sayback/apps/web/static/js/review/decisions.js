// Blocking, moving and adding replies.

import { api } from "../api.js";
import { h } from "../dom.js";
import { ask, attempt, button, field, toast } from "../parts.js";

/** `intents` gives the present list, and `refresh` reads it again. */
export function decisions(intents, refresh) {
  async function record(review, done) {
    await api("page/review", review);
    await refresh();
    if (done) toast(done);
  }

  function intentInput(attributes) {
    const known = h(
      "datalist",
      { id: "intents" },
      intents().map(({ intent }) => h("option", { value: intent })),
    );
    return [h("input", { list: "intents", maxlength: 200, autocomplete: "off", ...attributes }), known];
  }

  async function unblock(reply) {
    await record({ action: "reset", reply });
    const isBlocked = intents().some(({ members }) =>
      members.some((each) => each.text === reply && each.status === "blocked"),
    );
    const approve = attempt(() => record({ action: "approve", reply }, `Approved “${reply}”.`));
    if (isBlocked)
      toast(
        "Its plain form is blocked, which covers this wording.",
        button("Approve this one", approve, { kind: "link" }),
      );
    else toast(`Unblocked “${reply}”.`);
  }

  function move(reply) {
    const [intent, known] = intentInput({ required: true });
    return ask({
      title: `Move “${reply}”`,
      fields: [
        field(
          "To the intent",
          intent,
          "Choose one, or name a new one. Like replies follow at the next training.",
        ),
        known,
      ],
      action: "Move",
      submit: () => record({ action: "move", reply, intent: intent.value.trim() }, `Moved “${reply}”.`),
    });
  }

  function add() {
    const reply = h("input", {
      required: true,
      maxlength: 1000,
      dir: "auto",
      placeholder: "Refunds take five working days.",
    });
    const examples = h("textarea", {
      required: true,
      rows: 4,
      dir: "auto",
      placeholder: "where is my refund?\nhow long does a refund take?",
    });
    const [intent, known] = intentInput({ placeholder: "One of its own" });
    const review = () => ({
      action: "save",
      reply: reply.value.trim(),
      intent: intent.value.trim() || null,
      examples: examples.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    });
    return ask({
      title: "Add a reply",
      fields: [
        field("Reply", reply),
        field(
          "Messages that it answers",
          examples,
          "One on each line. It is offered to everyone, for messages like these.",
        ),
        field("Intent", intent),
        known,
      ],
      action: "Add",
      submit: () => record(review(), `Added “${reply.value.trim()}”.`),
    });
  }

  const remove = (reply) =>
    ask({
      title: `Remove “${reply}”?`,
      fields: h("p", {}, "Its examples go with it."),
      action: "Remove",
      kind: "danger",
      submit: () => record({ action: "reset", reply }, `Removed “${reply}”.`),
    });
  const block = (reply) =>
    record({ action: "block", reply }, `Blocked “${reply}”. It will not be offered again.`);
  return { block, unblock, move, add, remove };
}
