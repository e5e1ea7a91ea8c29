// Shows one screen at a time, and waits for its form.
const HOLD_MS = 400; // The second half of a double click must not land on the next screen.
const REDIRECT_MS = 2500;
let heldUntil = 0;
let ended = false;

export function hold() {
  heldUntil = performance.now() + HOLD_MS;
}

export function afterHold() {
  return new Promise((resolve) => setTimeout(resolve, heldUntil - performance.now()));
}

export function show(id) {
  const screen = document.getElementById(id);
  if (screen.hidden && !ended) {
    for (const other of document.querySelectorAll("main > section")) other.hidden = other !== screen;
    const heading = screen.querySelector("h1");
    heading.tabIndex = -1;
    heading.focus();
    scrollTo(0, 0);
  }
  return screen;
}

export async function ask(id) {
  const form = show(id).querySelector("form");
  const buttons = [...form.querySelectorAll("button")];
  for (const button of buttons) button.disabled = true;
  await afterHold();
  for (const button of buttons) button.disabled = false;
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      hold();
      resolve({ fields: new FormData(form), button: event.submitter?.value });
    };
  });
}

export function showEnding({ step, code, url }, redirect) {
  ended = false;
  const screen = show(step);
  ended = true; // Whatever was under way can no longer change the screen.
  document.getElementById("progress").hidden = true;
  if (code) {
    screen.querySelector("[data-code]").hidden = false;
    screen.querySelector(".code").textContent = code;
  }
  if (url) {
    screen.querySelector("[data-url]").hidden = false;
    screen.querySelector("[data-url] a").href = url;
    if (redirect) setTimeout(() => location.assign(url), REDIRECT_MS);
  }
}
