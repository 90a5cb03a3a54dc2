// The Your data view: add an export, train, and go on to Write.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { home, jobProgress, refreshHome, startJob } from "../home.js";
import { icon } from "../icons.js";
import { attempt, button, heading, problem, toast } from "../parts.js";
import { contents } from "./contents.js";
import { owner } from "./owner.js";
import { uploads } from "./uploads.js";

const ABOUT =
  "Sayback learns from your own chats and mail. They go to this Sayback server, and nowhere else.";

function step(number, title, ...body) {
  const mark = h("span", { class: "mark" });
  const element = h(
    "section",
    { class: "card step" },
    mark,
    h("div", { class: "stack" }, h("h2", {}, title), body),
  );
  const setDone = (isDone) => {
    mark.classList.toggle("done", isDone);
    fill(mark, isDone ? [icon("check"), h("span", { class: "unseen" }, "Done")] : String(number));
  };
  return { element, setDone };
}

export function dataView() {
  const state = h("div", { class: "stack" });
  const you = owner(() => state.querySelector("button")?.focus());
  const { controls, list } = uploads(you.follow);
  const adding = step(1, "Add an export", controls, you.element, list);
  const training = step(2, "Train", state, jobProgress());
  let isAwaited = false;

  const train = attempt(async () => {
    await startJob("train");
    isAwaited = true;
  });

  function render() {
    const {
      job,
      overview: { messages, trained, backlog },
    } = home;
    const isTraining = job?.running && job.kind === "train";
    const isCurrent = trained && !backlog;
    let text = `Build the models from ${count(messages, "message")}. A large history takes some minutes.`;
    if (!messages) text = "Once there are messages, Sayback builds its models from them.";
    else if (isTraining) text = "You can keep using the page, or close it. Training carries on.";
    else if (isCurrent) text = "The models are up to date.";
    else if (trained)
      text = "What came after the last training is already in use. Train again to make the most of it.";
    adding.setDone(messages > 0);
    training.setDone(messages > 0 && isCurrent);
    fill(
      state,
      h("p", { class: "quiet" }, text),
      job?.kind === "train" && job.error && problem({ message: job.error }),
      !isTraining &&
        h(
          "div",
          { class: "row" },
          button(trained ? "Train again" : "Train", train, {
            kind: isCurrent ? "" : "primary",
            disabled: !messages || job?.running,
            "data-key": "train",
          }),
          h(
            "a",
            { class: `button ${isCurrent ? "primary" : "bare"}`, href: "#write", "data-key": "write" },
            messages ? "Go to Write" : "Try it without any data",
            icon("arrow"),
          ),
        ),
    );
  }

  home.addEventListener("job", render);
  home.addEventListener("done", () => {
    if (isAwaited && !home.job?.error) {
      toast(home.job?.notes.at(-1) ?? "Training is finished.");
      if (!element.hidden) location.hash = "#write";
    }
    isAwaited = false;
  });
  render();
  const demo =
    home.overview.tour.length > 0 &&
    h(
      "p",
      { class: "notice" },
      "This is the demo’s own home, which is deleted when it stops. To keep your data apart from the sample, run ",
      h("code", {}, "sayback serve"),
      " and add it there.",
    );
  const element = h(
    "div",
    { class: "page stack" },
    heading("Your data", ABOUT),
    demo,
    h("div", { class: "data" }, h("div", { class: "stack" }, adding.element, training.element), contents()),
  );
  return { element, show: attempt(refreshHome) };
}
