// Requests to the server. All are safe to repeat, so they are repeated until one gets through.
const TIMEOUT_MS = 20000;
const MAX_WAIT_MS = 4000;
const offline = document.getElementById("offline");
let token = "";

export function useToken(value) {
  token = value;
}

export function request(path, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  return fetch(`/api/rate/${path}`, { ...options, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

export function pause(ms) {
  return new Promise((resolve) => {
    const stop = new AbortController();
    const wake = () => resolve(stop.abort());
    addEventListener("online", wake, { signal: stop.signal });
    setTimeout(wake, ms);
  });
}

export async function send(method, path, data) {
  for (let wait = 250; ; wait = Math.min(2 * wait, MAX_WAIT_MS)) {
    try {
      const response = await request(path, { method, body: JSON.stringify(data) });
      if (response.status < 500) {
        const reply = await response.json(); // It throws on a proxy's or a hotspot's own page.
        offline.hidden = true;
        return reply;
      }
    } catch {
      // The network or the server is down.
    }
    offline.hidden = false;
    await pause(wait * (0.5 + Math.random()));
  }
}
