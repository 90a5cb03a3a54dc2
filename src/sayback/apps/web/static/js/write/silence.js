// What stands beside the chips: the reactions, or why there are no chips.

import { fill, h } from "../dom.js";
import { button } from "../parts.js";
import { scene } from "./scene.js";

const REASONS = {
  sensitive: "This looks too serious for a ready-made reply.",
  language: "No replies have been learned in this language yet.",
  "own message": "The last message is your own.",
  "no short reply expected": "Messages like this rarely get a short reply.",
  unsure: "No reply is likely enough to be worth showing.",
};

function remedy({ silence }) {
  if (silence === "own message") {
    const parts = scene.casting(scene.at, scene.to === scene.user ? null : scene.to);
    const label = parts.user ? `Answer as ${scene.person(parts.user).name}` : "Answer as someone new";
    return button(label, () => scene.update(parts), { kind: "link" });
  }
  const mayGuess = !scene.always && silence !== "sensitive" && silence !== "language";
  return mayGuess && button("Guess anyway", () => scene.update({ always: true }), { kind: "link" });
}

export function silence(assist, textarea) {
  const element = h("div", { class: "silence", role: "status" });
  scene.addEventListener("change", () => {
    if (element.contains(document.activeElement)) textarea.focus();
    fill(element, !scene.answered && "Replies appear here once there is a message to answer.");
  });
  assist.addEventListener("sayback-answer", ({ detail: answer }) => {
    const reason = REASONS[answer.silence] ?? "There is nothing worth suggesting.";
    const reactions =
      answer.reactions.length > 0 &&
      Boolean(scene.conversation) &&
      h("span", { class: "react" }, "or react ", h("span", {}, answer.reactions.join(" ")));
    if (answer.show) fill(element, reactions);
    else if (answer.suggestions.length)
      fill(element, h("span", { class: "react", title: reason }, "best guesses"));
    else fill(element, h("span", {}, h("strong", {}, "Staying quiet. "), reason), remedy(answer));
  });
  assist.addEventListener("sayback-error", ({ detail: { job } }) => {
    if (job !== "suggest") return;
    fill(
      element,
      "Suggestions could not be fetched.",
      button("Try again", () => scene.update({}), { kind: "link" }),
    );
  });
  return element;
}
