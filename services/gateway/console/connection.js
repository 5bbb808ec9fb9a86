// Signing in and out, and keeping watch on the gateway.
import { get, session } from "./api.js";
import { byId, html } from "./dom.js";
import { counted, number, sentence } from "./words.js";

const POLL_SECONDS = 1.5, PATIENCE_SECONDS = 6, LONGEST_REST_SECONDS = 10;
let listeners, seen, round = 0, restsUntil = 0;

/** `onChange` is called when there may be something new to show, and `onLocked` with a form when a token is needed. */
export async function watch(callbacks) {
  listeners = callbacks;
  byId("sign-out").onclick = () => {
    session.token = "";
    check();
  };
  for (;;) {
    if (!document.hidden || !seen) await check();
    await new Promise((resume) => setTimeout(resume, POLL_SECONDS * 1000));
  }
}

export async function check() {
  const mine = ++round;
  const status = await get("status", {}, PATIENCE_SECONDS).catch((error) => error);
  if (mine !== round) return;
  if (status.status === 401) return lock();
  if (status instanceof Error) {
    seen = seen === "locked" ? seen : null;
    return show("Offline", `${sentence(status.message)} What you see may be out of date. Trying again.`);
  }
  session.role = status.role;
  show("Live", status.halted ? `${counted(status.halted, "board")} halted, because a receipt did not verify. Boards lists which.` : "", status);
  if (seen !== JSON.stringify(status) && performance.now() >= restsUntil) announce(JSON.stringify(status));
}

/** A view that is slow to load is loaded less often, so that an open tab never keeps a busy gateway busy. */
async function announce(status) {
  const began = performance.now();
  [seen, restsUntil] = [status, Infinity];
  const worked = await listeners.onChange();
  restsUntil = performance.now() + Math.min(4 * (performance.now() - began), LONGEST_REST_SECONDS * 1000);
  if (!worked && seen === status) seen = null;
}

function show(state, trouble, status) {
  const texts = { connection: state, trouble, who: status && session.token ? `${status.name} · ${status.role}` : "", "open-count": status?.open ? number(status.open) : "" };
  for (const [id, text] of Object.entries(texts)) {
    if (byId(id).textContent !== text) byId(id).textContent = text; // Or a screen reader would say it at each poll.
  }
  document.body.dataset.connection = state;
  byId("sign-out").hidden = !session.token;
}

function lock() {
  const refused = session.token && (seen === "locked" ? "The gateway does not know that token." : "Your token is no longer valid. It may have expired, or been revoked.");
  session.token = "";
  show("Signed out", "");
  if (seen !== "locked") listeners.onLocked(signInForm());
  if (refused) byId("sign-in-error").textContent = refused;
  [seen, restsUntil] = ["locked", 0];
}

function signInForm() {
  const onsubmit = (event) => {
    event.preventDefault();
    const token = byId("token").value.replace(/^[\s"'`‘’“”]+|[\s"'`‘’“”]+$/g, ""); // Chat programs add quotes.
    const isSendable = /^[ -~]+$/.test(token);
    byId("sign-in-error").textContent = isSendable ? "" : "That is not a token: a token has only plain letters, digits and punctuation.";
    if (!isSendable) return;
    session.token = token;
    check();
  };
  return html("form.card.sign-in", { onsubmit },
    html("h1", "Sign in"),
    html("p.dim", "This gateway needs a token. An operator makes one with ", html("code", "scorekeeper token create NAME --role operator"), "."),
    html("label", "Token", html("input", { id: "token", type: "password", autocomplete: "off", required: true })),
    html("p.error", { id: "sign-in-error", role: "alert" }),
    html("button.primary", "Sign in"));
}
