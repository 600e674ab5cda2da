// Dialogs, and the changes that a person confirms in them.

import { h, patch } from "./dom.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

// ask shows a dialog, and resolves to whether its action was chosen. Focus starts on the harmless button.
export function ask(heading, body, action) {
  const dialog = h("dialog", { "aria-labelledby": "dialog-heading" },
    h("h2", { id: "dialog-heading" }, heading),
    h("div.content", body),
    h("div.actions",
      h("button", { autofocus: true, onclick: () => dialog.close() }, action ? "Cancel" : "Close"),
      action && h("button.primary", { onclick: () => dialog.close("yes") }, action)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

let hiding;

// attempt waits for a change, and says how it went.
export async function attempt(change, done) {
  try {
    await change;
  } catch (trouble) {
    const unsure = ["Unreachable", "Stopped", "Timeout"].includes(trouble.reason);
    return ask(unsure ? "That may not have happened" : "The hub refused", h("p", sentence(trouble.message)));
  }
  const toast = document.getElementById("toast");
  patch(toast, icon("check"), done);
  clearTimeout(hiding);
  hiding = setTimeout(() => patch(toast), 5000);
}
