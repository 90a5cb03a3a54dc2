// Choosing who I am, and whom I am writing to.

import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { ask, button, field } from "../parts.js";
import { scene } from "./scene.js";

/** For someone who has written nothing yet. The name is their id, once anything of theirs is stored. */
export function askForName(role) {
  const name = h("input", { required: true, pattern: ".*\\S.*", maxlength: 200, dir: "auto" });
  return ask({
    title: role === "user" ? "Who are you?" : "Whom are you writing to?",
    fields: field("Name", name),
    action: "Continue",
    submit: () => {
      const id = name.value.trim();
      scene.meet([scene.person(id)]);
      scene.regulars = [...new Set([...scene.regulars, id])];
      scene.update({ [role]: id });
    },
  });
}

/** Options for everyone known, with those in the conversation first. A shared name gets its id. */
export function peopleOptions(selected) {
  const uses = new Map();
  for (const { name } of scene.people.values()) uses.set(name, (uses.get(name) ?? 0) + 1);
  const group = (label, ids) =>
    ids.length > 0 &&
    h(
      "optgroup",
      { label },
      ids
        .map((id) => scene.person(id))
        .sort((a, b) => a.name.localeCompare(b.name))
        .map(({ id, name }) =>
          h(
            "option",
            { value: id, selected: id === selected },
            uses.get(name) > 1 ? `${name} (${id})` : name,
          ),
        ),
    );
  const present = scene.conversation ? scene.present : [];
  const others = [...new Set([selected, ...scene.regulars])].filter((id) => id && !present.includes(id));
  return [group("In this conversation", present), group("Others", others)];
}

export function cast() {
  const picker = (role) =>
    h("select", {
      onchange: ({ target }) => {
        if (!target.selectedOptions[0].matches(".naming")) return scene.update({ [role]: target.value || null });
        target.value = scene[role] ?? "";
        askForName(role);
      },
    });
  const naming = () => h("option", { class: "naming" }, "Add a name…");
  const [user, to] = [picker("user"), picker("to")];
  const swap = () => scene.update({ user: scene.to, to: scene.user });
  scene.addEventListener("change", () => {
    fill(user, h("option", { value: "" }, "Someone new"), peopleOptions(scene.user), naming());
    fill(to, h("option", { value: "" }, "Anyone"), peopleOptions(scene.to), naming());
  });
  return h(
    "div",
    { class: "cast" },
    h("label", {}, h("span", {}, "I am"), user),
    button(icon("swap"), swap, { kind: "bare square", "aria-label": "Swap the two", title: "Swap the two" }),
    h("label", {}, h("span", {}, "Writing to"), to),
  );
}
