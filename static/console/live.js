// Keeps a region of a page up to date from its socket, and reconnects by itself.
const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 5000;
const FORBIDDEN = 4403;

function showNews(region, news, shown) {
  const watched = region.dataset.reloadOn;
  if (watched && news[watched] !== region.dataset[watched]) return location.reload();
  for (const place of region.querySelectorAll("[data-part]")) {
    const part = news.parts[place.dataset.part];
    if (shown.get(place) !== part) place.innerHTML = part;
    shown.set(place, part);
  }
  const newer = Boolean(news.stamp) && news.stamp !== region.dataset.stamp;
  for (const notice of region.querySelectorAll("[data-when-newer]")) notice.hidden = !newer;
  for (const notice of region.querySelectorAll("[data-until-newer]")) notice.hidden = newer;
}

function showConnection(region, connected) {
  for (const place of region.querySelectorAll("[data-connection]")) {
    place.textContent = connected ? "Live" : "Reconnecting…";
    place.classList.toggle("on", connected);
  }
}

export function listen(region, wait = FIRST_WAIT_MS) {
  const url = new URL(region.dataset.socket, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  const shown = new Map();
  socket.onmessage = (event) => {
    wait = FIRST_WAIT_MS;
    showConnection(region, true);
    showNews(region, JSON.parse(event.data), shown);
  };
  socket.onclose = (event) => {
    if (event.code === FORBIDDEN) return location.reload();
    showConnection(region, false);
    setTimeout(() => listen(region, Math.min(2 * wait, MAX_WAIT_MS)), wait * (0.5 + Math.random()));
  };
}
