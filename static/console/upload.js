// Uploads a zip, or a folder as one, with its progress and time left.
import { zipFiles } from "./zip.js";

const form = document.getElementById("upload");
const [archive, folder, name, problem, sending] = ["archive", "folder", "name", "problem", "sending"].map((id) =>
  document.getElementById(id),
);
const suffixes = form.dataset.suffixes.split(" ");

function follow(label) {
  const start = performance.now();
  return (done, total) => {
    const seconds = Math.ceil(((performance.now() - start) * (total - done)) / done / 1000);
    const left = seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    sending.querySelector("progress").value = done / total;
    sending.querySelector("p").textContent = done < total ? `${label}, about ${left} left` : "Checking…";
  };
}

function requireSize(files) {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes > form.dataset.maxBytes || files.length > form.dataset.maxPhotos) {
    throw new Error(`That is too much. ${form.dataset.limits}`);
  }
}

async function readChoice() {
  if (archive.files.length) {
    requireSize([...archive.files]);
    return archive.files[0];
  }
  const photos = [...folder.files].filter((file) => suffixes.some((end) => file.name.toLowerCase().endsWith(end)));
  if (!photos.length) throw new Error("Choose a zip file, or a folder that holds photos.");
  requireSize(photos);
  return new File([await zipFiles(photos, follow("Reading the folder"))], "photos.zip");
}

function send(body) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch cannot tell how far an upload has come.
    const report = follow("Uploading");
    request.open("POST", form.action);
    request.responseType = "json";
    request.upload.onprogress = (event) => report(event.loaded, event.total);
    request.onerror = () => reject(new Error("The upload broke off. Try again."));
    request.onload = () => {
      if (request.status === 201) return resolve(request.response);
      const reasons = Object.values(request.response ?? {}).flat();
      reject(new Error(reasons.join(" ") || `The server refused the upload (status ${request.status}).`));
    };
    request.send(body);
  });
}

function showBusy(busy) {
  sending.hidden = !busy;
  form.querySelector("button").disabled = busy;
}

for (const [input, other] of [[archive, folder], [folder, archive]]) {
  input.onchange = () => {
    const [file] = input.files;
    other.value = "";
    name.placeholder = file?.webkitRelativePath.split("/")[0] || file?.name.replace(/\.zip$/i, "") || "";
  };
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const body = new FormData(form);
  body.set("name", name.value.trim() || name.placeholder.slice(0, 200));
  problem.hidden = true;
  showBusy(true);
  try {
    body.set("archive", await readChoice());
    location.assign(`${form.dataset.next}${(await send(body)).slug}/`);
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  }
  showBusy(false);
};
