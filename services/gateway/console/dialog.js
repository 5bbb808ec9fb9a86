// The step before any change: it says what will happen, takes a reason, and shows what went wrong.
import { html } from "./dom.js";
import { sentence } from "./words.js";

const reasonField = () => html("label", "Reason, for the record (optional)", html("input", { name: "reason", maxlength: 500, autocomplete: "off" }));

/**
 * An action has a `label`, its `effect` in words, and `run`, which is given the form's values and returns a receipt.
 * It may have what it is `about`, a `warning` if it ends a rule, its own `fields`, and `done`, the words for after.
 */
export function confirmAction({ label, effect, about, warning, fields, run, done }) {
  const error = html("p.error", { role: "alert" }), submit = html(warning ? "button.danger" : "button.primary", label);
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      const receipt = await run(Object.fromEntries(new FormData(event.target)));
      if (receipt.problem) throw new Error(receipt.problem);
      dialog.close();
      dispatchEvent(new CustomEvent("acted", { detail: receipt.cause ? `Stored, but not yet in effect: ${receipt.cause}` : done }));
    } catch (failure) {
      error.textContent = sentence(failure.message);
      submit.disabled = false;
    }
  };
  const dialog = html("dialog", { "aria-labelledby": "dialog-title" }, html("form", { onsubmit },
    html("h2", { id: "dialog-title" }, label),
    about && html("blockquote", about),
    html("p", effect),
    warning && html("div.warning", warning),
    fields ? fields() : reasonField(),
    error,
    html("div.actions", html("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit)));
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

export const actionButton = (action) =>
  html(action.isPrimary ? "button.primary" : action.warning ? "button.risky" : "button", { onclick: () => confirmAction(action) }, action.label);
