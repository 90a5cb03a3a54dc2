// The Write view.

import { api, turns } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { home } from "../home.js";
import { icon } from "../icons.js";
import { attempt, button } from "../parts.js";
import { cast } from "./cast.js";
import { compare } from "./compare.js";
import { composer, hasKeyboard } from "./composer.js";
import { conversationList, symbolOf } from "./conversations.js";
import { pasted } from "./pasted.js";
import { scene } from "./scene.js";
import { tour } from "./tour.js";
import { transcript } from "./transcript.js";

export function writeView() {
  const nextTurn = turns();
  const [name, paste] = [h("div", { class: "name" }), pasted()];
  const list = conversationList(attempt((id) => open(id)));
  const draft = composer(
    attempt(async (id) => {
      await open(id, { user: scene.user, to: null });
      draft.focus();
    }),
  );
  const guide = home.overview.tour.length > 0 && tour(home.overview.tour, attempt(play));
  // On a phone the list is folded away behind this button.
  const unfold = button("Change", () => setFolded(unfold.ariaExpanded === "true"), {
    kind: "unfold",
    "aria-controls": "conversations",
    "aria-expanded": "false",
    "aria-label": "Change conversation",
  });
  const talk = h(
    "section",
    { class: "talk", "aria-label": "Conversation" },
    h("header", {}, name, unfold, cast()),
    transcript(),
    paste.element,
    draft.element,
  );
  const element = h(
    "div",
    { class: "write" },
    guide.element,
    list.element,
    talk,
    compare((parts) => open(null, parts)),
  );
  let loadedImports;

  function setFolded(isFolded) {
    unfold.ariaExpanded = String(!isFolded);
    list.element.classList.toggle("unfolded", !isFolded);
  }

  async function open(id, parts = {}) {
    const isNewest = nextTurn();
    setFolded(true);
    if (!id) return paste.open({ user: scene.user ?? home.overview.me, to: null, ...parts });
    const { conversation, messages, people } = await api("page/conversation", { channel: id });
    if (!isNewest()) return;
    scene.meet(people);
    Object.assign(scene, { conversation, where: conversation, messages });
    const { me } = home.overview;
    const at = messages.findLastIndex((message) => !me || message.author !== me);
    scene.update({ ...scene.casting(at < 0 ? messages.length - 1 : at, me), ...parts });
  }

  async function play({ channel, user, to, text, draft: typed }) {
    await open(channel, channel ? { user, to } : { user, to, text });
    draft.setDraft(typed);
    if (hasKeyboard()) draft.focus();
  }

  async function load() {
    const [
      { found: people },
      {
        found: [first],
      },
    ] = await Promise.all([api("page/people", {}), api("page/conversations", {})]);
    scene.people.clear();
    scene.meet(people);
    scene.regulars = people.map((person) => person.id);
    list.refresh();
    await (guide ? guide.start() : open(first?.id));
  }

  scene.addEventListener("change", () => {
    const { conversation } = scene;
    const about = conversation
      ? `${conversation.public ? "Public" : "Private"} · ${count(conversation.messages, "message")}`
      : "From any chat or mailbox";
    fill(
      name,
      h(
        "h1",
        {},
        icon(conversation ? symbolOf(conversation) : "paste"),
        h("bdi", {}, conversation?.name ?? "Paste a message"),
      ),
      h("p", { class: "quiet" }, about),
    );
  });

  /** `user` comes from a link such as #write/omar. */
  const show = attempt(async (user) => {
    const imports = JSON.stringify(home.overview.imports);
    if (imports === loadedImports) {
      list.refresh();
      scene.update({}); // A review or a training may have changed the answers.
    } else {
      await load();
    }
    loadedImports = imports;
    if (user) {
      scene.meet([(await api("page/person", { user })).person]);
      scene.update({ user });
    }
  });
  home.addEventListener("done", () => scene.update({})); // There may be new models.
  return { element, show };
}
