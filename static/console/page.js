// What every page of the console can have: live parts, buttons that copy, and sliders.
import { listen } from "./live.js";

for (const region of document.querySelectorAll("[data-socket]")) listen(region);

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (!target.matches("[data-copy]")) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  if (!isSecureContext) return; // Such a page has no clipboard, so the text is left selected.
  await navigator.clipboard.writeText(text.textContent);
  target.textContent = "Copied";
});

addEventListener("input", ({ target }) => {
  if (target.matches("[data-compare]")) target.parentElement.style.setProperty("--split", `${target.value}%`);
});
