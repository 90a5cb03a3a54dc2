// The social graph: the most active people, near those whom they answer and react to.

import { api } from "../api.js";
import { h, svg } from "../dom.js";
import { title } from "../format.js";
import { empty, loader, toData } from "../parts.js";
import { addressOf } from "./people.js";

const MARGIN = 44;
const HUES = [180, 275, 45, 335, 235, 100];
const [LETTER_WIDTH, LINE_HEIGHT, LONGEST_LABEL] = [7, 15, 20];

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

/** The most active choose first. A label with no room is shown only on pointing at its person. */
function placeLabels(nodes, room) {
  const taken = nodes.map(({ x, y, r }) => ({ x, y, width: 2 * r, height: 2 * r }));
  for (const node of nodes) {
    const letters = [...node.name];
    const text =
      letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : node.name;
    const [width, gap] = [LETTER_WIDTH * text.length, node.r + 3];
    const places = [
      [0, gap + LINE_HEIGHT / 2],
      [0, -gap - LINE_HEIGHT / 2],
      [gap + width / 2, 0],
      [-gap - width / 2, 0],
    ].map(([dx, dy]) => ({ x: node.x + dx, y: node.y + dy, width, height: LINE_HEIGHT }));
    const free = places.find(
      (box) => box.x > width / 2 && box.x < room - width / 2 && !taken.some((other) => overlap(box, other)),
    );
    if (free) taken.push(free);
    node.label = { ...(free ?? places[0]), text, hasRoom: Boolean(free) };
  }
}

function draw({ people, ties, conversations }, room) {
  // The layout's long side is x. On a phone it runs down the screen.
  const isUpright = room < 600;
  const [width, height] = [room - MARGIN, isUpright ? 320 + 8 * people.length : 480];
  const largest = Math.max(1, ...people.map((person) => person.messages));
  const [small, large] = people.length > 20 ? [4, 16] : [8, 24];
  const nodes = people.map((person) => ({
    ...person,
    x: MARGIN + (isUpright ? person.y : person.x) * (width - 2 * MARGIN),
    y: MARGIN + (isUpright ? person.x : person.y) * (height - 2 * MARGIN),
    r: small + (large - small) * Math.sqrt(person.messages / largest),
  }));
  placeLabels(nodes, width);
  const coloured = conversations.slice(0, HUES.length);
  const colour = (at) => (at < 0 ? { class: "other" } : { style: { "--hue": HUES[at] } });
  const lines = ties.map(([a, b, strength]) =>
    svg("line", {
      x1: nodes[a].x,
      y1: nodes[a].y,
      x2: nodes[b].x,
      y2: nodes[b].y,
      "stroke-width": 0.8 + 4 * strength,
    }),
  );

  function light(at) {
    const near = new Set([at, ...ties.filter(([a, b]) => a === at || b === at).flatMap(([a, b]) => [a, b])]);
    picture.classList.toggle("lit", at !== null);
    links.forEach((link, each) => link.classList.toggle("near", near.has(each)));
    lines.forEach((line, each) => line.classList.toggle("near", ties[each].slice(0, 2).includes(at)));
  }

  const links = nodes.map(({ id, name, x, y, r, channel, label }, at) => {
    const others = ties.filter(([a, b]) => a === at || b === at).map(([a, b]) => nodes[a + b - at].name);
    const [on, off] = [() => light(at), () => light(null)];
    return svg(
      "a",
      {
        href: addressOf(id),
        "aria-label": `${name}, who talks with ${others.slice(0, 5).join(", ")}`,
        onpointerenter: on,
        onpointerleave: off,
        onfocus: on,
        onblur: off,
      },
      svg("circle", { cx: x, cy: y, r, ...colour(coloured.findIndex((each) => each.id === channel)) }),
      svg("text", { x: label.x, y: label.y, class: label.hasRoom ? null : "crowded" }, label.text),
    );
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Who talks with whom" },
    lines,
    links,
  );
  const key = (name, at) => h("li", {}, h("i", colour(at)), h("bdi", {}, name));
  return h(
    "figure",
    { class: "card map" },
    h(
      "figcaption",
      {},
      h(
        "ul",
        { class: "legend" },
        coloured.map((each, at) => key(title(each), at)),
        conversations.length > coloured.length && key("elsewhere", -1),
      ),
      h(
        "p",
        { class: "quiet" },
        `The ${people.length} most active people, joined to those whom they talk with most. ` +
          "Size is how much they write, and colour is where.",
      ),
    ),
    picture,
  );
}

export function map() {
  const element = h("div");
  const load = loader(element);
  const none = () =>
    empty("people", "No map yet", "It is drawn from who answers whom.", toData("Add an export"));
  const render = (found) =>
    found.people.length ? draw(found, Math.max(element.parentElement.clientWidth, 320)) : none();
  return { element, show: () => load(() => api("page/map"), render) };
}
