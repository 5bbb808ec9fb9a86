// The product's terms in plain words. Each entry has a label and a tone.

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const clock = (time) => `${time.slice(0, 19).replace("T", " ")} UTC`;
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

export const KINDS = {
  ask: ["Approval", "accent"],
  conflict: ["Conflict", "bad"],
  claim: ["Unbacked claim", "warn"],
  breach: ["Breach", "bad"],
  denial: ["Denial", "plain"],
  warning: ["Warning", "warn"],
};

export const ENFORCEMENTS = {
  deny: ["Refuses", "good"],
  ask: ["Asks a person", "accent"],
  confirm: ["Needs a yes", "accent"],
  warn: ["Only warns", "warn"],
  permit: ["Permits", "plain"],
  observe: ["Not enforced: observes", "hollow"],
  none: ["Not enforced", "hollow"],
};

export const STANDINGS = { confirmed: "Confirmed", plain: "A plain order", read: "Read from words", noted: "Noted" };

export const RULINGS = {
  ASSERT: ["Committed", "good"],
  SUPPORT: ["Upheld", "good"],
  REFINE: ["Narrowed", "good"],
  COEXIST: ["Coexists", "good"],
  SUPERSEDE: ["Replaced", "accent"],
  RETRACT: ["Retracted", "accent"],
  APPROVE: ["Approved", "accent"],
  DECLINE: ["Declined", "accent"],
  "BRANCH-CONFLICT": ["Conflict", "bad"],
  CHALLENGE: ["Unbacked", "warn"],
  DENY: ["Stopped", "bad"],
  WARN: ["Warned", "warn"],
};

export const OUTCOMES = {
  approved: "Approved",
  declined: "Declined",
  expired: "Expired with no answer",
  accepted: "Accepted once",
  adopted: "Made the rule",
  "rule kept": "The rule was kept",
  supported: "Backed by evidence",
  ended: "Closed",
};

export const COMMANDS = {
  pin: "Added a rule.",
  retract: "Retracted a commitment.",
  resolve: "Settled a conflict.",
  challenge: "Challenged a commitment.",
  confirm: "Confirmed a rule.",
  answer: "Answered an ask.",
  gate: "Tried a call.",
  use: "Asked to use an approval or a budget.",
  settle: "Settled a share of a budget.",
  policy: "Applied a policy.",
  adopt: "A policy took effect here.",
  inherit: "A delegator's rules on another board took effect here.",
  model: "A model read the turn.",
  rotation: "Changed the signing key.",
  token: "Made a token.",
  revoke: "Revoked a token.",
  erase: "Ordered the board erased.",
  hold: "Put the board on hold.",
  release: "Ended the hold.",
};
