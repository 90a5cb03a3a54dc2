// The same message as others would answer it, and as I would answer others.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { avatar, loader } from "../parts.js";
import { peopleOptions } from "./cast.js";
import { scene } from "./scene.js";
import { REASONS } from "./silence.js";

const PEOPLE = 3;
const RECIPIENTS = 3;
// The reply that is being written is asked for first.
const PAUSE_MS = 60;

/** `role` is "user" or "to". Choosing a row gives that person the role. */
function row(role, { id, answer }) {
  const person = scene.person(id);
  const replies = answer.suggestions.map(({ text, kind }) => h("bdi", {}, kind === "opener" ? `${text} …` : text));
  return h("li", {},
    h("button", {
      type: "button", class: "voice", "data-key": `${role} ${id}`, "aria-current": scene[role] === id && "true",
      onclick: () => scene.update({ [role]: id }),
    },
      avatar(person),
      h("span", { class: "who" },
        h("span", { class: "unseen" }, role === "user" ? "Write as " : "Write to "), h("bdi", {}, person.name),
        !answer.show && replies.length > 0 && h("small", {}, " best guess")),
      h("span", { class: "replies" }, replies.length ? replies : h("em", {}, REASONS[answer.silence]))));
}

async function answers(role, ids) {
  const asked = ids.map((id) => api("v1/suggest", scene.request({ [role]: id, always: true })));
  return (await Promise.all(asked)).map((answer, at) => ({ id: ids[at], answer }));
}

const firstOf = (ids, most, ...except) => [...new Set(ids)].filter((id) => id && !except.includes(id)).slice(0, most);

export function compare() {
  const element = h("aside", { class: "compare", "aria-label": "Comparison" });
  const load = loader(element);
  let added = [], timer;

  async function gather() {
    const { user, to, answered } = scene;
    if (!answered) return null;
    const sender = scene.conversation ? answered.author : to;
    const others = firstOf([...added, ...scene.present, ...scene.regulars], PEOPLE + added.length, user, sender);
    const people = await answers("user", others);
    const contacts = user ? (await api("page/person", { user })).contacts : [];
    scene.meet(contacts);
    const recipients = firstOf([to, ...contacts.map((contact) => contact.id)], RECIPIENTS, user);
    return { people, recipients: recipients.length > 1 ? await answers("to", recipients) : [] };
  }

  function render(found) {
    const about = h("h2", { class: "eyebrow" }, "How others would answer");
    if (!found?.people.length && !found?.recipients.length) {
      const wanting = found ? "Once there is some history" : "Once there is a message to answer";
      return [about, h("p", { class: "quiet" }, `${wanting}, several people’s replies appear here side by side.`)];
    }
    const onchange = ({ target }) => {
      added = [target.value, ...added].filter(Boolean).slice(0, PEOPLE);
      load(gather, render);
    };
    return [
      about,
      h("ul", { "aria-label": "Other people" }, found.people.map((each) => row("user", each))),
      fill(h("select", { class: "add", "aria-label": "Compare with someone else", "data-key": "add", onchange }),
        h("option", { value: "" }, "Compare with…"), peopleOptions(null)),
      found.recipients.length > 0 && [
        h("h2", { class: "eyebrow" }, "How ", h("bdi", {}, scene.person(scene.user).name), " would put it to"),
        h("ul", { "aria-label": "Other recipients" }, found.recipients.map((each) => row("to", each))),
      ],
    ];
  }

  scene.addEventListener("change", () => {
    clearTimeout(timer);
    timer = setTimeout(() => load(gather, render), PAUSE_MS);
  });
  return element;
}
