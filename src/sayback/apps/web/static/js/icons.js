import { svg } from "./dom.js";

const PATHS = {
  arrow: "M5 12h14M13 6l6 6-6 6",
  bin: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13M10 11v5M14 11v5",
  chart: "M5 20V11M12 20V4M19 20v-6",
  check: "M5 12.5 10 17.5 19 7",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  hash: "M10 4 8 20M16 4l-2 16M5 9h15M4 15h15",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  mail: "M4 6h16v12H4zM4 7l8 6 8-6",
  paste: "M9 4h6v3H9zM9 5.5H6V20h12V5.5h-3M9.5 12h5M9.5 16h3",
  people: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8M5 20a7 5.5 0 0 1 14 0",
  plus: "M12 5v14M5 12h14",
  search: "M11 17a6 6 0 1 0 0-12 6 6 0 0 0 0 12M20 20l-4.5-4.5",
  signpost: "M12 3v3M12 13v8M5 6h12l3 3.5-3 3.5H5z",
  swap: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5",
};

export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
