// Keeps the plan in step with the study form, and redraws the form when its controls change.
const PAUSE_MS = 350;
const findForm = () => document.getElementById("design");
let timer;
let latest = 0;

// Gives the server's page for the form as it stands, or nothing if a later request has been made.
async function post(action) {
  clearTimeout(timer);
  const number = ++latest;
  const body = new URLSearchParams(new FormData(findForm()));
  body.set("action", action);
  const response = await fetch(location.href, { method: "POST", body, redirect: "error" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return response.ok && number === latest ? page : null;
}

async function showPlan() {
  const page = await post("plan");
  if (page) document.getElementById("plan").replaceChildren(...page.body.childNodes);
}

async function redraw(action, focused) {
  const old = findForm();
  old.inert = true; // What was typed meanwhile would be lost.
  try {
    const fresh = (await post(action))?.getElementById("design");
    if (!fresh) return;
    const open = new Set([...old.querySelectorAll("details[open]")].map((part) => part.id));
    for (const part of fresh.querySelectorAll("details")) part.open ||= open.has(part.id);
    old.replaceWith(fresh);
    document.getElementById(focused)?.focus({ preventScroll: true });
  } finally {
    old.inert = false;
  }
}

addEventListener("input", ({ target }) => {
  if (!document.getElementById("plan")) return;
  if (target.matches("[data-refresh]")) return redraw("redraw", target.id);
  clearTimeout(timer);
  timer = setTimeout(showPlan, PAUSE_MS);
});

addEventListener("submit", (event) => {
  if (!event.submitter?.matches("[data-refresh]")) return;
  event.preventDefault();
  redraw(event.submitter.value, event.submitter.id.replace(/drop-(\w+)-\d+/, "add-$1"));
});
