// What the whole page knows about the home, and the background job that is running in it.

import { api } from "./api.js";
import { h, rewrite } from "./dom.js";

const POLL_MS = 700;
const DOING = { train: "Training", eval: "Evaluating" };

/**
 * Fires "change" when the overview is read again, "job" on progress, and "done" when a job ends. "recast"
 * says that people or conversations may have come, gone or merged, and "erased" that some went for good.
 */
export const home = Object.assign(new EventTarget(), { overview: null, job: null });
let timer, starting;

export async function refreshHome() {
  home.overview = await api("page/overview");
  home.dispatchEvent(new Event("change"));
  follow(home.overview.job);
}

export async function recast() {
  await refreshHome();
  home.dispatchEvent(new Event("recast"));
}

/** A second click while the first is on its way starts nothing more. */
export async function startJob(kind) {
  if (home.job?.running && home.job.kind === kind) return;
  const job = await (starting ??= api("page/job", { kind }).finally(() => (starting = null)));
  follow({ ...job, running: true }); // Even one that has failed already must be seen to end.
}

function follow(job) {
  const hasEnded = home.job?.running && !job?.running;
  home.job = job;
  clearTimeout(timer);
  if (job?.running) timer = setTimeout(poll, POLL_MS);
  home.dispatchEvent(new Event("job"));
  if (hasEnded) home.dispatchEvent(new Event("done"));
}

async function poll() {
  try {
    const job = await api("page/job");
    if (job?.running) follow(job);
    else await refreshHome();
  } catch {
    timer = setTimeout(poll, 5 * POLL_MS); // The server may be restarting.
  }
}

export const doing = (job) => DOING[job.kind] ?? "Working";

/** A bar that follows any running job. */
export function jobProgress() {
  const [step, share] = [h("span", { role: "status" }), h("span", { class: "quiet" })];
  const bar = h("progress", { "aria-label": "Progress of this step" });
  const element = h("div", { class: "progress" }, h("div", { class: "row spread" }, step, share), bar);
  const render = () => {
    const { job } = home;
    element.hidden = !job?.running;
    if (element.hidden) return;
    const text = `${doing(job)}: ${job.step || "starting"}`;
    if (step.textContent !== text) rewrite(step, text);
    rewrite(share, job.total ? `${Math.floor((100 * job.done) / job.total)}%` : "");
    if (job.total) bar.value = job.done / job.total;
    else bar.removeAttribute("value");
  };
  home.addEventListener("job", render);
  render();
  return element;
}
