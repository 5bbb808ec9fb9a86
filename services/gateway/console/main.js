// Shows the view that the address names, and keeps it current without moving anything under the reader.
import { currentPlace, go } from "./address.js";
import { check, watch } from "./connection.js";
import { byId, html, movesRows, patch } from "./dom.js";
import { empty, heading, link } from "./parts/layout.js";
import { activity, agents, rules } from "./views/board.js";
import { boards } from "./views/boards.js";
import { fleet } from "./views/fleet.js";
import { inbox } from "./views/inbox.js";
import { policies, policy } from "./views/policies.js";
import { receipt } from "./views/receipt.js";
import { search } from "./views/search.js";
import { sentence } from "./words.js";

const VIEWS = new Map(Object.entries({ inbox, search, boards, board: activity, rules, agents, receipt, policies, policy, fleet }));
const SECTIONS = { board: "boards", rules: "boards", agents: "boards", receipt: "boards", policy: "policies" };
const NOTICE_SECONDS = 8;
const main = document.querySelector("main");
let shown = null, round = 0, isAwaited = false, isLocked = false, noticeTimer;

/** Returns whether it worked. Unless the reader asked for it, a change that would move rows waits behind a button. */
async function render({ asked }) {
  const place = currentPlace(), mine = ++round, hash = location.hash;
  isAwaited ||= asked;
  main.ariaBusy = String(isAwaited);
  const outcome = await (VIEWS.get(place.view) ?? unknownView)(place).catch((error) => error);
  if (mine !== round || hash !== location.hash) return true;
  const failed = outcome instanceof Error, wasAsked = isAwaited || !shown;
  main.ariaBusy = String((isAwaited = false));
  if (failed && !wasAsked) return false;
  const fresh = html("div.view", failed ? failure(outcome) : outcome);
  const subject = JSON.stringify([place.view, place.receipt, place.name, place.version, place.page, place.subject, SECTIONS[place.view] && place.board, failed]);
  const isHeld = subject === shown && !wasAsked && movesRows(main.firstChild, fresh);
  byId("updates").hidden = !isHeld;
  if (subject !== shown) open(fresh, place);
  else if (!isHeld) patch(main.firstChild, fresh);
  shown = subject;
  return !failed;
}

function open(view, place) {
  main.replaceChildren(view);
  document.title = `${view.querySelector("h1").textContent} · scorekeeper`;
  for (const each of document.querySelectorAll("#bar nav a")) {
    each.ariaCurrent = each.hash === `#/${SECTIONS[place.view] ?? place.view}` ? "page" : null;
  }
  scrollTo(0, 0);
  if (shown) focusHeading();
}

const focusHeading = () => main.querySelector("h1")?.focus({ preventScroll: true });

async function unknownView(place) {
  throw Object.assign(new Error(`there is no view '${place.view}'`), { status: 404 });
}

const failure = (error) => [
  heading(error.status === 404 ? "Not found" : "This cannot be shown"),
  empty(sentence(error.message), link({ view: "inbox" }, "Go to the inbox"), " or ", link({ view: "boards" }, "list the boards"), "."),
];

async function refresh() {
  await render({ asked: true });
  focusHeading(); // The button that had the focus may be gone, or may now be another row's.
}

addEventListener("hashchange", () => isLocked || render({ asked: true }).then(check)); // So that the counts agree.
addEventListener("outdated", () => isLocked || render({ asked: false }));
addEventListener("acted", async ({ detail }) => {
  await refresh();
  byId("notice").textContent = detail;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_SECONDS * 1000);
  check();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  byId("find").q.focus();
});
byId("updates").onclick = refresh;
byId("skip").onclick = () => (main.querySelector(".item .actions button") ?? main.querySelector("button, a, input"))?.focus();
byId("find").onsubmit = (event) => {
  event.preventDefault();
  go({ view: "search", q: event.target.q.value });
  event.target.reset();
};

watch({
  async onChange() {
    isLocked = false;
    return byId("updates").hidden ? render({ asked: false }) : true;
  },
  onLocked(form) {
    [isLocked, shown, round] = [true, null, round + 1];
    document.querySelector("dialog")?.close();
    document.title = "Sign in · scorekeeper";
    byId("updates").hidden = true;
    main.ariaBusy = "false";
    main.replaceChildren(form);
    byId("token").focus();
  },
});
