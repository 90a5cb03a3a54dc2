// Who I am in each service. It is read from the home, so a question that is left open survives a reload.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { accountName, count, serviceName } from "../format.js";
import { home, recast } from "../home.js";
import { button, check, field, loader, problem } from "../parts.js";

const NOBODY = "nobody";
const JOINING = "Your choice is joined with whoever is ticked. They are offered the same words, and erased together.";

/** A name that several share gets its id. */
function options(accounts, suggested) {
  const label = ({ id, name }) =>
    accounts.some((other) => other.name === name && other.id !== id) ? `${name} (${id})` : name;
  return accounts.map((each) =>
    h(
      "option",
      { value: JSON.stringify(each.id), selected: each.id === suggested },
      each.service === "mail" ? each.id : label(each),
    ),
  );
}

/** `onSettled` is called when the last open question has been answered. */
export function owner(onSettled) {
  const element = h("section", { class: "stack owner", "aria-label": "Who you are" });
  const load = loader(element);
  // Services whose question is to be asked again, and those where none of the people is me.
  const [reopened, declined] = [new Set(), new Set()];
  let known = { mine: [], personal: [], accounts: [] },
    candidates = [];

  const isMine = ({ id }) => known.mine.includes(id);
  const isCandidate = ({ id }) => candidates.includes(id);

  function question(service, accounts) {
    const [mine, likely] = [accounts.filter(isMine), accounts.filter(isCandidate)];
    // One person has many addresses, so those that a mailbox suggests may be added to the one I have.
    const isAdding = service === "mail" && mine.length > 0 && likely.length > 0;
    const suggested = isAdding ? mine[0].id : likely.length === 1 && likely[0].id;
    const choice = h(
      "select",
      { required: true, "data-key": `choice ${service}` },
      h("option", { value: "" }, "Choose…"),
      options([...new Set([...likely, ...accounts])], suggested),
      h("option", { value: NOBODY }, "None of them"),
    );
    const isBeside = (each) =>
      each.service === service
        ? service === "mail" && each.id !== mine[0]?.id && (isMine(each) || (isAdding && isCandidate(each)))
        : isMine(each);
    const others = known.accounts.filter(isBeside).map((each) => ({
      ...each,
      box: h("input", { type: "checkbox", checked: isMine(each) }),
    }));
    const faults = h("div");
    const close = () => {
      reopened.delete(service);
      candidates = candidates.filter((id) => !accounts.some((each) => each.id === id));
    };
    const onsubmit = async (event) => {
      event.preventDefault();
      const chosen = choice.value === NOBODY ? [] : [JSON.parse(choice.value)];
      const ticked = others.filter(({ box }) => box.checked).map(({ id }) => id);
      const unlisted = known.mine.filter((id) => !known.accounts.some((each) => each.id === id));
      try {
        await api("page/owner", { ids: [...chosen, ...ticked, ...(ticked.length ? unlisted : [])] });
        if (!chosen.length) declined.add(service);
        close();
        await recast();
        await refresh();
        if (!focusQuestion()) onSettled();
      } catch (error) {
        fill(faults, problem(error));
      }
    };
    const cancel = () => {
      close();
      fill(element, render());
    };
    return h(
      "form",
      { class: "question stack", onsubmit },
      field(`Which of these people are you${service && ` in ${serviceName(service)}`}?`, choice),
      others.map((each) => check(["I am also ", h("bdi", {}, accountName(each))], each.box)),
      others.length > 0 && h("small", {}, JOINING),
      faults,
      h(
        "div",
        { class: "row" },
        h("button", { class: "button primary" }, "Continue"),
        reopened.has(service) && button("Cancel", cancel, { "data-key": `change ${service}` }),
      ),
    );
  }

  function row([service, accounts]) {
    const mine = accounts.filter(isMine);
    const isUnanswered = known.personal.includes(service) && !mine.length && !declined.has(service);
    if (isUnanswered || reopened.has(service)) return question(service, accounts);
    const change = () => {
      reopened.add(service);
      fill(element, render());
      element.querySelector(`[data-key="choice ${service}"]`).focus();
    };
    const written = mine.reduce((sum, each) => sum + each.messages, 0);
    const where = service && ` in ${serviceName(service)}`;
    return h(
      "div",
      { class: "row spread" },
      mine.length
        ? h(
            "p",
            {},
            "You are ",
            h("bdi", { class: "file" }, mine.map(accountName).join(" and ")),
            h("span", { class: "quiet" }, ` · ${count(written, "message")}`),
          )
        : h("p", { class: "quiet" }, `Nobody${where} is taken as you.`),
      button("Change", change, {
        kind: "small",
        "aria-label": `Change who you are${where}`,
        "data-key": `change ${service}`,
      }),
    );
  }

  const render = () => [...Map.groupBy(known.accounts, (each) => each.service)].map(row);
  const refresh = () =>
    load(
      () => api("page/services", { candidates }),
      (found) => ((known = found), render()),
    );

  function focusQuestion() {
    const choice = element.querySelector("select");
    choice?.focus();
    choice?.form.scrollIntoView({ block: "nearest" });
    return Boolean(choice);
  }

  /** After an import that has `candidates` for me, or that brought the same people `again`. */
  async function follow(found) {
    candidates = [...new Set([...found.candidates, ...candidates])].slice(0, 100);
    await refresh();
    for (const { id, service } of known.accounts)
      if (found.candidates.includes(id) || found.again.includes(id)) reopened.add(service);
    fill(element, render());
    if (!focusQuestion()) onSettled();
  }

  home.addEventListener("recast", refresh);
  refresh();
  return { element, follow };
}
