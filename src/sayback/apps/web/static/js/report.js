// The Report view: the file that `sayback eval` wrote, in a frame that can run no script.

import { request } from "./api.js";
import { fill, h } from "./dom.js";
import { home, jobProgress, refreshHome, startJob } from "./home.js";
import { attempt, button, empty, heading, loader, problem, toData } from "./parts.js";

const ABOUT = "Sayback learns from the older part of your history, and is scored on the newest.";

/** A `srcdoc` would inherit this page's policy and lose its styles, and a `src` cannot send the token. */
function framed(html) {
  const onload = ({ target: frame }) => {
    const root = frame.contentDocument.documentElement;
    root.innerHTML = html;
    const fit = () => (frame.style.height = `${Math.ceil(root.getBoundingClientRect().height)}px`);
    new ResizeObserver(fit).observe(root);
  };
  return h("iframe", {
    class: "report",
    title: "Report",
    sandbox: "allow-same-origin",
    src: "static/frame.html",
    onload,
  });
}

export function reportView() {
  const [actions, faults, body] = [h("div", { class: "row" }), h("div"), h("div")];
  const load = loader(body);
  const evaluate = attempt(() => startJob("eval"));
  let shown;

  const download = attempt(async () => {
    // Not text/html, or the file could be opened as a page of this site.
    const href = URL.createObjectURL(
      new Blob([await request("page/report")], { type: "application/octet-stream" }),
    );
    h("a", { href, download: "sayback-report.html" }).click();
    URL.revokeObjectURL(href);
  });

  function renderActions() {
    const { job, overview } = home;
    const start = { kind: overview.report ? "" : "primary", disabled: job?.running, "data-key": "evaluate" };
    fill(
      actions,
      overview.report && button("Download", download, { "data-key": "download" }),
      overview.messages > 0 && button(overview.report ? "Evaluate again" : "Evaluate", evaluate, start),
    );
    fill(faults, job?.kind === "eval" && job.error && problem({ message: job.error }));
  }

  function renderReport() {
    const { report, messages } = home.overview;
    const state = report ?? messages > 0;
    if (state === shown) return;
    shown = state;
    const none = messages
      ? empty(
          "chart",
          "No report yet",
          "An evaluation shows how often the suggestions would have been right, against simple baselines. " +
            "It takes about as long as training, and leaves the models in use as they are.",
        )
      : empty("chart", "Nothing to score yet", "A report needs some history.", toData("Add an export"));
    load(
      () => report && request("page/report"),
      (html) => (html ? framed(html) : h("div", { class: "card" }, none)),
    );
  }

  home.addEventListener("job", renderActions);
  home.addEventListener("change", renderReport);
  renderActions();
  renderReport();
  return {
    element: h(
      "div",
      { class: "page stack" },
      heading("Report", ABOUT, actions),
      jobProgress(),
      faults,
      body,
    ),
    show: attempt(refreshHome),
  };
}
