// Keeps a study's counts of raters up to date.
const RETRY_MS = 3000;

function connect() {
  const url = new URL("live/", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  socket.onmessage = (event) => {
    const counts = JSON.parse(event.data);
    for (const place of document.querySelectorAll("[data-live]")) {
      place.textContent = counts[place.dataset.live];
    }
  };
  socket.onclose = () => setTimeout(connect, RETRY_MS);
}

connect();
