// Fetches and decodes a trial's photos before they are needed.
import { request } from "./api.js";

const loading = new Map();

async function loadPhoto(trial, frame) {
  const response = await request(`trials/${trial}/photos/${frame.dataset.place}/`);
  if (!response.ok) throw new Error(`Status ${response.status}`, { cause: response.status });
  const image = new Image();
  image.alt = frame.dataset.alt;
  image.draggable = false;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode();
  return image;
}

export function listFrames(task) {
  return [...document.querySelectorAll(`#${task} .frame`)];
}

export function loadPhotos({ trial, task }) {
  if (!loading.has(trial)) {
    const photos = Promise.all(listFrames(task).map((frame) => loadPhoto(trial, frame)));
    photos.catch(() => loading.delete(trial));
    loading.set(trial, photos);
  }
  return loading.get(trial);
}

export function releasePhotos({ trial }, images) {
  loading.delete(trial);
  for (const image of images) URL.revokeObjectURL(image.src);
}
