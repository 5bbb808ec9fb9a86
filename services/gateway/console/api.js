// Requests to the gateway. Paths are relative, so the console also works under a proxy's prefix.
import { encode } from "./address.js";

const READ_SECONDS = 30, WRITE_SECONDS = 330;

/** `role` is that of the last status. The token lasts as long as the tab. */
export const session = {
  role: "reader",
  get token() { return sessionStorage.getItem("token") ?? ""; },
  set token(token) { sessionStorage.setItem("token", token); },
};

export const isOperator = () => session.role === "operator";

/** A template tag that escapes each name in a path. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

export const get = (route, query = {}, seconds = READ_SECONDS) => request(`${route}?${encode(query)}`, {}, seconds);
export const send = (route, body, method = "POST") => request(route, { method, body: JSON.stringify(body) }, WRITE_SECONDS);

async function request(route, options, seconds) {
  const headers = session.token ? { Authorization: `Bearer ${session.token}` } : {};
  let response, text;
  try {
    response = await fetch(`v1/${route}`, { ...options, headers, signal: AbortSignal.timeout(seconds * 1000) });
    text = await response.text();
  } catch (error) {
    throw new Error(error.name === "TimeoutError" ? `the gateway did not answer in ${seconds} s` : "the gateway cannot be reached");
  }
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok && answer) return answer;
  throw Object.assign(new Error(answer?.error ?? `the server answered ${response.status} ${response.statusText}`), { status: response.status });
}
