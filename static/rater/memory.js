// What must outlive a reload. The tab's history entry holds it even where cookies, and with them
// localStorage, are blocked; localStorage holds it after the tab has closed.
const { key, preview } = document.body.dataset;
const lasting = preview === undefined; // Each preview starts afresh.

export function recall(name) {
  try {
    return history.state?.[name] ?? (lasting ? JSON.parse(localStorage.getItem(`${key}/${name}`)) : null);
  } catch {
    return null;
  }
}

export function remember(name, value) {
  for (const store of [
    () => history.replaceState({ ...history.state, [name]: value }, ""),
    () => lasting && localStorage.setItem(`${key}/${name}`, JSON.stringify(value)),
  ]) {
    try {
      store();
    } catch {
      // Blocked or full. The other one, or the open page, still has it.
    }
  }
}
