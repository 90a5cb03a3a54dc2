// The demo's things to try. Each sets the scene and may start a draft; the answers are the live ones.

import { fill, h } from "../dom.js";

export function tour(steps, play) {
  const note = h("p", { role: "status" });
  const buttons = steps.map((step) => h("button", { type: "button", onclick: () => start(step) }, step.label));

  function start(step) {
    buttons.forEach((each, at) => (each.ariaPressed = String(steps[at] === step)));
    fill(note, step.note);
    return play(step);
  }

  const element = h("section", { class: "tour", "aria-label": "Things to try" },
    h("div", { class: "steps" }, h("span", { class: "eyebrow" }, "Try"), buttons), note);
  return { element, start: () => start(steps[0]) };
}
