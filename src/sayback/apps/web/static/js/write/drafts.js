// Each conversation keeps its own draft, so that what was typed in private never turns up elsewhere.

import { fill, h } from "../dom.js";
import { button } from "../parts.js";
import { scene } from "./scene.js";

const PASTED = "";
const placeOnScreen = () => scene.conversation?.id ?? PASTED;

export function drafts(textarea) {
  // By place: the `text`, the `parts` that it was written in, the drafts that it has `displaced`, and whether the
  // text `isSpent`, and so not worth keeping.
  const kept = new Map();
  const element = h("div", { class: "displaced" });
  let place = PASTED;

  function here() {
    if (!kept.has(place)) kept.set(place, { text: "", displaced: [] });
    return kept.get(place);
  }

  /** Undo and redo would type the last draft into this one. Leaving the document clears their history. */
  function forgetEdits() {
    const { parentNode, nextSibling } = textarea;
    const hadFocus = document.activeElement === textarea;
    parentNode.insertBefore(parentNode.removeChild(textarea), nextSibling);
    if (hadFocus) textarea.focus({ preventScroll: true });
  }

  function set(text) {
    textarea.value = text;
    textarea.dispatchEvent(new Event("input"));
  }

  function bringBack() {
    const { text, user } = here().displaced.pop();
    replace(text);
    scene.update({ user });
    textarea.focus();
  }

  function render() {
    const { length } = here().displaced;
    if (Boolean(length) !== element.hasChildNodes())
      fill(element, length > 0 && button("Bring back your earlier draft", bringBack, { kind: "link" }));
  }

  /** Puts another text in the box. What the person had typed there can be brought back. */
  function replace(text, { isSpent = false, writer = scene.user } = {}) {
    const draft = here();
    if (draft.text.trim() && !draft.isSpent && draft.text !== text)
      draft.displaced.push({ text: draft.text, user: writer });
    set(text);
    forgetEdits();
    draft.isSpent = isSpent;
    render();
  }

  textarea.addEventListener("input", () => Object.assign(here(), { text: textarea.value, isSpent: false }));
  scene.addEventListener("change", () => {
    if (place !== placeOnScreen()) {
      place = placeOnScreen();
      textarea.value = here().text;
      forgetEdits();
    }
    here().parts = { user: scene.user, to: scene.to };
    render();
  });

  return {
    element,
    replace,
    /** Who was writing the draft that waits in a conversation, or under the pasted message. */
    partsIn(id) {
      const { text, parts } = kept.get(id ?? PASTED) ?? {};
      return (text?.trim() && parts) || {};
    },
    /** For when people have been erased, joined or split. */
    forgetParts: () => kept.forEach((draft) => delete draft.parts),
    /** The text has been copied, so the next message may clear it. */
    spend: () => (here().isSpent = true),
    /** Takes what was sent or moved out of its draft, which may have grown or left the screen meanwhile. */
    remove(text, id) {
      const draft = kept.get(id ?? PASTED);
      if (!draft?.text.startsWith(text)) return;
      draft.text = draft.text.slice(text.length);
      if (draft === here()) set(draft.text);
    },
  };
}
