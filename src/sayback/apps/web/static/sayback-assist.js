// <sayback-assist for="TEXTAREA_ID" endpoint="/assist">: reply chips and inline completion for any
// textarea. One file with no dependencies, so that it can be copied into another app. MIT licence.

const PAUSE_MS = 25;
// A word is shown inline only when it is this likely. Less likely ones are still offered as chips.
const SURE_ENOUGH = 0.3;
const MIRRORED = `direction font-family font-feature-settings font-kerning font-size font-stretch font-style
  font-variant font-variation-settings font-weight letter-spacing line-height overflow-wrap padding-bottom
  padding-left padding-right padding-top tab-size text-align text-indent text-transform unicode-bidi
  white-space word-break word-spacing`.split(/\s+/);
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]$/u;

// A constructed sheet, unlike a <style> element, is allowed under a strict content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: block; position: relative; }
  :host([hidden]), [hidden] { display: none; }
  .chips { display: flex; flex-wrap: wrap; align-items: center; gap: .5em; min-height: 2.5em; }
  .chips.words { flex-wrap: nowrap; }
  button {
    --accent: var(--sayback-accent, #0f766e);
    min-width: 2.5em; max-width: 100%; min-height: 2.25em; padding: .35em 1em; overflow-wrap: anywhere;
    border: 1px solid color-mix(in srgb, var(--accent) 45%, transparent); border-radius: 1.2em;
    background: color-mix(in srgb, var(--accent) 8%, transparent); color: var(--accent);
    font: inherit; font-weight: 500; text-align: start; cursor: pointer;
  }
  button:hover { background: color-mix(in srgb, var(--accent) 16%, transparent); }
  button:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
  .words button {
    --accent: currentColor; color: inherit; font-weight: 400; text-align: center;
    border-color: transparent; overflow: hidden; text-overflow: ellipsis; white-space: nowrap;
  }
  .mirror {
    position: absolute; z-index: 1; box-sizing: border-box; overflow: hidden;
    color: transparent; pointer-events: none; forced-color-adjust: none;
  }
  .ghost { color: var(--sayback-ghost, #888); }
  .spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The characters to show after the caret. A word that mends a slip cannot be appended, so it is no use. */
function continuation({ phrase, words: [best], typed }) {
  if (phrase) return phrase;
  if (!best || best.score < SURE_ENOUGH) return "";
  const fits = best.text.slice(0, typed.length).toLowerCase() === typed.toLowerCase();
  return fits ? best.text.slice(typed.length) : "";
}

export class SaybackAssist extends HTMLElement {
  static observedAttributes = ["for"];

  /** Sent with every request, such as a CSRF token. */
  headers = this.headers ?? {};

  #context = {};
  #textarea = null;
  #listening = null;
  #requests = { suggest: null, complete: null };
  #timer = 0;
  #composing = false;
  // The answer for the conversation, and whether feedback on it has been sent.
  #replies = [];
  #reported = false;
  // What is offered for the draft. It holds only while the textarea still has exactly `text`.
  #offer = null;
  #dismissed = null;
  #spaced = null;
  // The text whose completion is awaited or has come.
  #asked = null;
  // The drafts whose end was selected in order to replace it. Undo would bring that selection back.
  #overwritten = new Set();

  // No node is ever removed, as Chromium then starts a new undo step: text is rewritten, and chips hidden.
  #chips = element("div", { className: "chips", part: "chips", role: "group" });
  #before = new Text();
  #ghost = new Text();
  // Without <wbr>, a continuation that does not fit would pull the typed letters to the next line.
  #mirror = element(
    "div",
    { className: "mirror", ariaHidden: "true", hidden: true },
    this.#before,
    element("wbr", {}),
    element("span", { className: "ghost", part: "ghost" }, this.#ghost),
  );
  #spoken = new Text();

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
    const status = element("div", { className: "spoken", role: "status" }, this.#spoken);
    this.shadowRoot.append(this.#chips, this.#mirror, status);
    // Keeps the caret in the textarea, and a phone's keyboard open.
    this.#chips.addEventListener("mousedown", (event) => event.preventDefault());
    if (Object.hasOwn(this, "context")) {
      this.#context = this.context; // It was set before this file had loaded, and hides the setter.
      delete this.context;
    }
  }

  connectedCallback() {
    this.#attach();
    if (!this.#textarea) queueMicrotask(() => this.#attach()); // It may be added just after this element.
  }

  disconnectedCallback() {
    this.#attach();
  }

  attributeChangedCallback() {
    if (this.#listening) this.#attach();
  }

  /** `messages` (oldest first), and optionally `user`, `channel`, `to`, `location` and `always`. */
  get context() {
    return this.#context;
  }

  set context(context) {
    this.#context = context ?? {};
    this.#offer = null;
    if (!this.#textarea?.value) this.#overwritten.clear();
    this.#suggest();
    this.refresh();
  }

  /** Call this after setting the textarea's value from code, which fires no event. */
  refresh() {
    const textarea = this.#textarea;
    clearTimeout(this.#timer);
    this.#requests.complete?.abort();
    if (!textarea) return;
    const text = textarea.value;
    if (this.#offer?.text !== text) this.#offer = this.#typedThrough(text);
    if (this.#dismissed !== text) this.#dismissed = null;
    this.#asked = text && this.#isTypingAtEnd() ? text : null;
    if (this.#asked) this.#timer = setTimeout(() => this.#complete(text), PAUSE_MS);
    this.#render();
  }

  #attach() {
    this.#listening?.abort();
    this.#listening = this.isConnected ? new AbortController() : null;
    const textarea = this.isConnected ? this.getRootNode().getElementById(this.getAttribute("for")) : null;
    this.#textarea = textarea;
    this.#composing = false;
    this.#suggest();
    this.refresh();
    if (!textarea) return;
    const { signal } = this.#listening;
    const on = (name, listener, capture = false) =>
      textarea.addEventListener(name, listener, { signal, capture });
    const composing = (state) => () => {
      this.#composing = state;
      this.refresh();
    };
    on("input", ({ inputType }) => {
      if (inputType === "historyUndo" && this.#overwritten.has(textarea.value))
        textarea.setSelectionRange(textarea.value.length, textarea.value.length);
      if (textarea.value) this.#report(null);
      this.refresh();
    });
    on("beforeinput", (event) => this.#closeUp(event));
    on("keydown", (event) => this.#onKey(event), true);
    on("compositionstart", composing(true));
    on("compositionend", composing(false));
    on("focus", () => this.refresh());
    for (const name of ["blur", "scroll"]) on(name, () => this.#render());
    for (const name of ["selectionchange", "keyup", "pointerup"]) on(name, () => this.#onCaretMove());
    textarea.form?.addEventListener("reset", () => setTimeout(() => this.refresh()), { signal });
    textarea.ariaAutoComplete = "inline";
    const sizes = new ResizeObserver(() => this.#render());
    sizes.observe(textarea);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  #post(job, body, signal) {
    const headers = { ...this.headers, "Content-Type": "application/json" };
    const url = `${(this.getAttribute("endpoint") ?? "/v1").replace(/\/$/, "")}/${job}`;
    return fetch(url, { method: "POST", headers, body: JSON.stringify(body), signal });
  }

  /** The answer, or null if it failed or a newer request has replaced this one. */
  async #ask(job, body) {
    const { signal } = (this.#requests[job] = new AbortController());
    try {
      const response = await this.#post(job, body, signal);
      if (!response.ok)
        throw Object.assign(new Error(`HTTP ${response.status}`), { status: response.status });
      const answer = await response.json();
      return signal.aborted ? null : answer;
    } catch (error) {
      if (!signal.aborted) this.#tell("error", { job, status: error.status ?? 0 });
      return null;
    }
  }

  async #suggest() {
    this.#requests.suggest?.abort();
    this.#replies = [];
    if (!this.#textarea || !this.#context.messages?.length) return;
    const answer = await this.#ask("suggest", this.#context);
    if (!answer) return;
    this.#replies = answer.suggestions;
    this.#reported = Boolean(this.#textarea.value); // Under a draft they are never seen.
    this.#render();
    this.#tell("answer", answer);
  }

  async #complete(text) {
    const { messages, user, channel, to } = this.#context;
    const answer = await this.#ask("complete", { text, messages, user, channel, to });
    if (!answer || this.#textarea?.value !== text) return;
    // Straight after a word or a comma, the next word would need a space first.
    const canFollow = answer.typed || /\s$/.test(text) || UNSPACED.test(text);
    this.#offer = { ...answer, text, ghost: canFollow ? continuation(answer) : "", canFollow };
    this.#render();
  }

  /** Typing the very letters that are offered keeps the rest on screen, with no wait for the server. */
  #typedThrough(text) {
    const offer = this.#offer;
    const whole = offer && offer.text + offer.ghost;
    if (!offer || !text.startsWith(offer.text) || !whole.startsWith(text)) return null;
    return { text, ghost: whole.slice(text.length), words: [] };
  }

  #isTypingAtEnd() {
    const textarea = this.#textarea;
    const isAtEnd = textarea.selectionStart === textarea.value.length;
    return isAtEnd && !this.#composing && !textarea.readOnly && !textarea.disabled;
  }

  /** After an edit in the middle, nothing has been asked about the text. */
  #onCaretMove() {
    if (this.#isTypingAtEnd() && this.#textarea.value !== (this.#asked ?? "")) this.refresh();
    else this.#render();
  }

  #selectEnd(length) {
    const { value } = this.#textarea;
    if (length) this.#overwritten.add(value);
    this.#textarea.setSelectionRange(value.length - length, value.length);
  }

  #onKey(event) {
    const isPlain = !(event.shiftKey || event.ctrlKey || event.altKey || event.metaKey || event.isComposing);
    if (!isPlain || (event.key !== "Tab" && event.key !== "Escape")) return;
    this.#render(); // The caret or the text may have moved since the last event.
    if (this.#mirror.hidden) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.key === "Tab") return this.#take("completion", this.#offer.ghost);
    this.#dismissed = this.#textarea.value;
    this.#render();
  }

  /** The space that came with a tapped word gives way to punctuation. */
  #closeUp({ data, isComposing }) {
    const textarea = this.#textarea;
    if (!isComposing && this.#spaced === textarea.value && this.#isTypingAtEnd() && /^[ .,!?;]$/.test(data)) {
      this.#selectEnd(1);
    }
    this.#spaced = null;
  }

  #take(kind, text, replaced = 0) {
    const textarea = this.#textarea;
    textarea.focus();
    this.#selectEnd(replaced);
    // Only this command leaves the browser's undo history whole.
    if (!document.execCommand("insertText", false, text)) {
      textarea.setRangeText(text, textarea.selectionStart, textarea.selectionEnd, "end");
      textarea.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true }));
    }
    this.#tell("pick", { kind, text });
  }

  #takeReply(position) {
    const { kind, text } = this.#replies[position];
    this.#report(position);
    this.#take(kind, kind === "opener" ? `${text} ` : text);
  }

  #takeWord(word) {
    const { typed, canFollow } = this.#offer;
    const space = UNSPACED.test(word) ? "" : " ";
    this.#take("word", (canFollow ? "" : space) + word + space, typed.length);
    this.#spaced = space ? this.#textarea.value : null;
  }

  /** Once for each set of replies: which one was tapped, or null if the person typed instead. */
  #report(tapped) {
    if (this.#reported || !this.#replies.length) return;
    this.#reported = true;
    if (!this.hasAttribute("learn")) return;
    const { user, channel, to } = this.#context;
    const shown = this.#replies.map(({ text, intent }) => ({ text, intent }));
    const failed = (status) => this.#tell("error", { job: "feedback", status });
    this.#post("feedback", { shown, tapped, user, channel, to }).then(
      (response) => response.ok || failed(response.status),
      () => failed(0),
    );
  }

  #render() {
    const textarea = this.#textarea;
    if (!textarea) return;
    const text = textarea.value;
    const offer = this.#offer?.text === text && this.#isTypingAtEnd() ? this.#offer : null;
    const isWanted = this.#dismissed !== text && textarea.getRootNode().activeElement === textarea;
    const ghost = (isWanted && offer?.ghost) || "";
    const labels = text
      ? (offer?.words ?? []).map((word) => word.text)
      : this.#replies.map((reply) => (reply.kind === "opener" ? `${reply.text} …` : reply.text));
    this.#showChips(labels, text ? "word" : "reply");
    this.#showGhost(text, ghost);
    const offered = ghost ? `${text.split(/\s/).at(-1).slice(-40)}${ghost}. Tab to accept.` : "";
    const spoken = text || !labels.length ? offered : `Suggested replies: ${labels.join("; ")}`;
    if (this.#spoken.data !== spoken) this.#spoken.data = spoken;
  }

  #showChips(labels, kind) {
    const key = JSON.stringify([kind, labels]);
    if (this.#chips.dataset.key === key) return;
    this.#chips.dataset.key = key;
    this.#chips.classList.toggle("words", kind === "word");
    this.#chips.ariaLabel = kind === "word" ? "Suggested words" : "Suggested replies";
    while (this.#chips.children.length < labels.length)
      this.#chips.append(element("button", { type: "button", dir: "auto" }, ""));
    [...this.#chips.children].forEach((chip, position) => {
      const label = labels[position];
      chip.firstChild.data = label ?? "";
      chip.hidden = label === undefined;
      chip.part = `chip ${kind}`;
      chip.onclick = ({ detail: clicks }) => {
        // By the second click of a double click, another chip is under the pointer.
        if (clicks > 1) return;
        if (kind === "word") this.#takeWord(label);
        else this.#takeReply(position);
      };
    });
  }

  /** Lays an invisible copy of the draft over the textarea, so that the ghost lands after the caret. */
  #showGhost(text, ghost) {
    const [textarea, mirror] = [this.#textarea, this.#mirror];
    this.#ghost.data = ghost;
    mirror.hidden = !ghost;
    if (!ghost) return;
    this.#before.data = text;
    const style = getComputedStyle(textarea);
    for (const name of MIRRORED) mirror.style.setProperty(name, style.getPropertyValue(name));
    const [theirs, ours] = [textarea.getBoundingClientRect(), this.getBoundingClientRect()];
    mirror.style.left = `${theirs.left + textarea.clientLeft - ours.left - this.clientLeft}px`;
    mirror.style.top = `${theirs.top + textarea.clientTop - ours.top - this.clientTop}px`;
    mirror.style.width = `${textarea.clientWidth}px`;
    mirror.style.height = `${textarea.clientHeight}px`;
    mirror.scrollTo(textarea.scrollLeft, textarea.scrollTop);
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(`sayback-${name}`, { detail, bubbles: true }));
  }
}

if (!customElements.get("sayback-assist")) customElements.define("sayback-assist", SaybackAssist);
