// Runs trials: show the photos once all are decoded, then take exactly one answer.
import { pause } from "./api.js";
import { listFrames, loadPhotos, releasePhotos } from "./photos.js";
import { afterHold, ask, hold, show } from "./screens.js";

const AHEAD = 4;
const RETRY_MS = 3000;
const minPx = Number(document.body.dataset.minPx);
const progress = document.getElementById("progress");

function measure(screen) {
  const hidden = screen.hidden;
  screen.hidden = false;
  const px = Math.round(screen.querySelector(".frame").getBoundingClientRect().width);
  screen.hidden = hidden;
  return px;
}

export async function waitForRoom() {
  while (minPx && [...document.querySelectorAll(".trial")].some((screen) => measure(screen) < minPx)) {
    show("small");
    await new Promise((resolve) => addEventListener("resize", resolve, { once: true }));
  }
}

async function waitForPhotos(trial, screen) {
  const trouble = screen.querySelector(".trouble");
  for (;;) {
    try {
      return await loadPhotos(trial);
    } catch (error) {
      if (error.cause === 401 || error.cause === 404) throw error; // It ended in another tab, or the trial was taken out.
      trouble.hidden = false;
      const click = new Promise((resolve) => (trouble.querySelector("button").onclick = resolve));
      await Promise.race([click, pause(RETRY_MS)]);
      trouble.hidden = true;
    }
  }
}

async function waitForChoice(screen) {
  const buttons = [...screen.querySelectorAll("[data-choice]")];
  const stop = new AbortController();
  await afterHold();
  for (const button of buttons) button.setAttribute("aria-disabled", "false");
  const chosen = await new Promise((resolve) => {
    for (const button of buttons) button.addEventListener("click", () => resolve(button), { signal: stop.signal });
    const onKey = (event) => {
      const button = buttons.find((each) => each.dataset.key === event.key.toLowerCase());
      const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
      if (button && plain && !screen.hidden && !document.querySelector("dialog[open]")) {
        event.preventDefault();
        resolve(button);
      }
    };
    addEventListener("keydown", onKey, { signal: stop.signal });
    addEventListener("resize", () => measure(screen) < minPx && resolve(null), { signal: stop.signal });
  });
  stop.abort();
  hold();
  for (const button of buttons) button.setAttribute("aria-disabled", "true");
  return chosen;
}

async function runTrial(trial) {
  await waitForRoom();
  const screen = show(trial.task);
  const frames = listFrames(trial.task);
  for (const frame of frames) frame.replaceChildren();
  screen.querySelector("[data-practice]").hidden = !trial.practice;
  screen.querySelector("[data-count]").textContent = `${progress.value + 1} / ${progress.max}`;
  for (const text of screen.querySelectorAll("[data-instructed]")) {
    text.hidden = text.dataset.instructed !== trial.instructed;
  }
  const images = await waitForPhotos(trial, screen);
  frames.forEach((frame, place) => frame.append(images[place]));
  screen.dataset.trial = trial.trial;
  await new Promise(requestAnimationFrame);
  const start = performance.now();
  const button = await waitForChoice(screen);
  if (!button) return runTrial(trial);
  releasePhotos(trial, images);
  return {
    trial: trial.trial,
    choice: button.dataset.choice,
    confidence: Number(button.dataset.confidence) || null,
    response_ms: Math.min(Math.round(performance.now() - start), 2 ** 31 - 1),
    shown_px: measure(screen),
  };
}

export async function runTrials(trials, outbox) {
  const left = trials.filter((trial) => !trial.answered && !outbox.holds(trial.trial));
  progress.max = trials.length;
  progress.value = trials.length - left.length;
  progress.hidden = false;
  for (const [place, trial] of left.entries()) {
    for (const coming of left.slice(place, place + AHEAD + 1)) loadPhotos(coming);
    if (trials[trials.indexOf(trial) - 1]?.task !== trial.task) await ask(`${trial.task}-intro`);
    outbox.add(await runTrial(trial));
    progress.value += 1;
  }
}

for (const button of document.querySelectorAll("[data-choice]")) button.setAttribute("aria-disabled", "true");
// A held Enter would click the focused button again and again.
addEventListener("keydown", (event) => event.repeat && event.target.matches("button") && event.key === "Enter" && event.preventDefault());
