// Sends exports one at a time. To answer a question the file is sent again, so the server keeps no copy.

import { api, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { refreshHome } from "../home.js";
import { icon } from "../icons.js";
import { field, problem, stats } from "../parts.js";

const FORMATS = "Slack, WhatsApp, Telegram, Discord, Messenger, Instagram, Reddit, mail, CSV or JSON Lines";
const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

function question({ question: text, choices }, onAnswer) {
  const options = Object.entries(choices).map(([value, label]) => h("option", { value }, label));
  const control = options.length
    ? h("select", { required: true }, h("option", { value: "" }, "Choose…"), options)
    : h("input", { required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    onAnswer(control.value);
  };
  return h(
    "form",
    { class: "question", onsubmit },
    field(text, control),
    h("button", { class: "button primary" }, "Continue"),
  );
}

function summary(report) {
  return [
    stats({ ...report, messages: report.added }, "new message"),
    h(
      "ul",
      { class: "lines" },
      report.lines.map((line) => h("li", {}, line)),
    ),
  ];
}

/** `onImported` is called when a file is in, and no question about it is open. */
export function uploads(onImported) {
  const list = h("ul", { class: "uploads" });
  const isPublic = h("input", { type: "checkbox" });
  let queue = Promise.resolve();

  function enqueue(file, options, body, earlier) {
    const [status, bar] = [h("span", {}, "Waiting…"), h("progress", { "aria-label": "Import" })];
    const onProgress = (share) => {
      fill(status, share < 1 ? "Sending…" : "Reading…");
      if (share < 1) bar.value = share;
      else bar.removeAttribute("value");
    };
    fill(body, h("div", { class: "progress" }, status, bar));
    queue = queue.then(async () => {
      try {
        await api("page/job"); // If a token is wanted, this asks for it before a large file is sent in vain.
        onProgress(0);
        const { report, asking } = await upload("page/import", file, options, onProgress);
        // A file that is sent again only to say who I am adds nothing, so the first summary stands.
        const whole =
          report &&
          (earlier
            ? { ...earlier, lines: [...earlier.lines, `Took ${options.answers.me} as you.`] }
            : report);
        const answer = (value) =>
          enqueue(file, { ...options, answers: { ...options.answers, [asking.option]: value } }, body, whole);
        fill(body, whole && summary(whole), asking && question(asking, answer));
        if (report) await refreshHome();
        if (asking) body.querySelector("select, input").focus();
        else onImported();
      } catch (error) {
        const isFilesFault = error.status === 422 || error.status === 413;
        fill(body, problem(error, !isFilesFault && (() => enqueue(file, options, body, earlier))));
      }
    });
  }

  function add(file, isFolder) {
    const body = h("div", { class: "stack", "aria-live": "polite" });
    list.prepend(h("li", { class: "stack" }, h("bdi", { class: "file" }, file.name), body));
    if (isFolder) fill(body, problem({ message: "This is a folder. Compress it, and add the zip file." }));
    else enqueue(file, { name: file.name, public: isPublic.checked, zone: ZONE, answers: {} }, body);
  }

  const onchange = ({ target }) => {
    for (const file of target.files) add(file);
    target.value = "";
  };
  const zone = h(
    "label",
    { class: "drop" },
    h("input", { type: "file", multiple: true, class: "unseen", onchange }),
    icon("upload"),
    h("strong", {}, "Drop an export here, or ", h("u", {}, "choose a file")),
    h("small", {}, FORMATS),
  );
  // A drop that just misses the zone counts too. The browser would otherwise leave the page to show the file.
  const onDrag = (event) => {
    if (!zone.offsetParent || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    for (const item of event.dataTransfer.items) {
      if (item.kind === "file") add(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
    }
  };
  for (const name of ["dragover", "dragleave", "drop"]) addEventListener(name, onDrag);

  const openness = h(
    "label",
    { class: "check" },
    isPublic,
    h(
      "span",
      {},
      "Everyone in the community may read these chats",
      h("small", {}, "Otherwise, what was said in a chat is offered only to the people in it."),
    ),
  );
  return [zone, openness, list];
}
