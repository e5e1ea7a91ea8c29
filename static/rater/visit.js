// A visit from start to end. The server says which step it is at.
import { send, useToken } from "./api.js";
import { recall, remember } from "./memory.js";
import { Outbox } from "./outbox.js";
import { ask, show, showEnding } from "./screens.js";
import { runTrials, waitForRoom } from "./trials.js";

const link = `links/${document.body.dataset.key}`;
const withdrawButton = document.getElementById("withdraw");

function identify() {
  const random = [...crypto.getRandomValues(new Uint32Array(6))].join("-");
  const browser = recall("browser") ?? random;
  remember("browser", browser);
  return { browser, parameters: Object.fromEntries(new URLSearchParams(location.search)) };
}

async function join(arrival) {
  await waitForRoom();
  const consent = (await ask("consent")).button !== "decline";
  const asked = consent && document.getElementById("screening");
  const screening = asked ? [...(await ask("screening")).fields.values()] : [];
  show("loading");
  return send("POST", `${link}/join/`, { ...arrival, consent, adult: consent, screening });
}

function offerWithdrawal(token, outbox) {
  for (const anchor of document.querySelectorAll("[data-private]")) {
    anchor.href = `${location.pathname}#${token}`;
  }
  const dialog = document.getElementById("confirm");
  withdrawButton.hidden = false;
  withdrawButton.onclick = () => {
    dialog.returnValue = "";
    dialog.showModal();
  };
  dialog.onclose = async () => {
    if (dialog.returnValue !== "erase") return;
    outbox.keep([]);
    end(await send("DELETE", "visit/"), false);
  };
}

async function takePart(visit, outbox) {
  while (visit.step === "trials") {
    outbox.flush();
    try {
      await runTrials(visit.trials, outbox);
    } catch (error) {
      if (typeof error.cause !== "number") throw error;
    }
    show("saving");
    await outbox.flush();
    // The visit counts as complete from here, even if the rater skips the last screens.
    visit = await send("POST", "finish/", {});
  }
  if (visit.step === "complete") {
    const comment = (await ask("comment")).fields.get("comment");
    if (comment.trim()) await send("POST", "finish/", { comment });
    await ask("debrief");
  }
  return visit;
}

function end(visit, redirect) {
  if (!["complete", "screened_out"].includes(visit.step)) withdrawButton.hidden = true;
  showEnding({ ...visit, step: visit.step ?? "bad_link" }, redirect);
}

async function main() {
  const arrival = identify();
  const privateToken = location.hash.match(/^#([0-9a-f]{32})$/)?.[1];
  useToken(privateToken);
  let visit = await (privateToken ? send("GET", "visit/") : send("POST", `${link}/arrive/`, arrival));
  // Someone who returns after the end has come for their code, or to withdraw.
  const returning = visit.token && visit.step !== "trials";
  if (returning) document.querySelector("#complete details").open = true; // They may have missed the debrief.
  if (visit.step === "consent") visit = await join(arrival);
  if (visit.token) {
    useToken(visit.token);
    const outbox = new Outbox(visit.token);
    offerWithdrawal(visit.token, outbox);
    if (visit.step === "trials") visit = await takePart(visit, outbox);
  }
  end(visit, !returning);
}

main();
