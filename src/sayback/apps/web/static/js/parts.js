// Small pieces that several views use.

import { turns } from "./api.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { icon } from "./icons.js";

const HUES = [175, 25, 265, 140, 330, 225, 70, 300];
const TOAST_MS = 6000;
const SEARCH_PAUSE_MS = 150;

export function avatar({ id, name }) {
  const hash = [...(id ?? "")].reduce((sum, letter) => (sum * 7 + letter.codePointAt(0)) % 9973, 0);
  const initial = name.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase() ?? "?";
  return h(
    "span",
    { class: "avatar", "aria-hidden": "true", style: { "--hue": HUES[hash % HUES.length] } },
    initial,
  );
}

export function button(label, onclick, { kind = "", ...attributes } = {}) {
  return h("button", { type: "button", class: `button ${kind}`, onclick, ...attributes }, label);
}

export function field(label, control, help) {
  return h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));
}

export function check(label, input, help) {
  return h("label", { class: "check" }, input, h("span", {}, label, help && h("small", {}, help)));
}

export function searchBox(label, onSearch) {
  let timer;
  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => onSearch(target.value.trim()), SEARCH_PAUSE_MS);
  };
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    maxlength: 200,
    oninput,
  });
  return h("div", { class: "search" }, icon("search"), input);
}

export function heading(title, text, ...actions) {
  return h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", {}, text)), actions);
}

export function empty(symbol, title, text, ...actions) {
  return h("div", { class: "empty" }, icon(symbol), h("h2", {}, title), h("p", {}, text), actions);
}

export const toData = (label) => h("a", { class: "button primary", href: "#data" }, label);

export function problem(error, retry) {
  return h(
    "div",
    { class: "notice fault", role: "alert" },
    h("p", {}, error.message),
    retry && button("Try again", retry),
  );
}

export function stats({ messages, people, channels }, message = "message") {
  const stat = (value, one, many = `${one}s`) =>
    h("div", { class: "stat" }, h("strong", {}, number(value)), h("span", {}, value === 1 ? one : many));
  return h(
    "div",
    { class: "stats" },
    stat(messages, message),
    stat(people, "person", "people"),
    stat(channels, "conversation"),
  );
}

/** Fills `element` from the server, with a spinner or an error meanwhile. Only the newest call counts. */
export function loader(element) {
  const nextTurn = turns();
  return async function load(fetch, render) {
    const isNewest = nextTurn();
    if (!element.firstChild) fill(element, h("div", { class: "loading", role: "status" }, "Loading…"));
    element.ariaBusy = "true";
    try {
      const data = await fetch();
      if (isNewest()) fill(element, render(data));
    } catch (error) {
      if (isNewest())
        fill(
          element,
          problem(error, () => load(fetch, render)),
        );
    }
    if (isNewest()) element.ariaBusy = null;
  };
}

export function toast(text, action) {
  const shown = h("div", { class: "toast" }, h("span", {}, text), action);
  const expire = () =>
    shown.matches(":hover, :focus-within") ? setTimeout(expire, TOAST_MS) : shown.remove();
  fill(document.getElementById("toasts"), shown);
  setTimeout(expire, TOAST_MS);
}

/** For a listener whose failure has no better place to be shown. */
export const attempt =
  (work) =>
  (...given) =>
    work(...given).catch((error) => toast(error.message));

/** A form in a dialog, which stays open while `submit` fails. Resolves when it has closed. */
export function ask({ title, fields, action, submit, fault, required = false, kind = "primary" }) {
  const faults = h("div", {}, fault && problem({ message: fault }));
  // The second half of a double click that opened the dialog must not confirm it.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const confirm = h("button", { class: `button ${kind}`, onclick }, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      await submit();
      dialog.close();
    } catch (error) {
      fill(faults, problem(error));
    }
    confirm.ariaDisabled = null;
  };
  // Enter must not destroy anything that has not been read about.
  const cancel = !required && button("Cancel", () => dialog.close(), { autofocus: kind === "danger" });
  const dialog = h(
    "dialog",
    { "aria-label": title, closedby: required ? "none" : "closerequest" },
    h(
      "form",
      { class: "stack", onsubmit },
      h("h2", {}, title),
      fields,
      faults,
      h("div", { class: "row end" }, cancel, confirm),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}
