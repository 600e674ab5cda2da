// What a browser sees if it has not come by the one-time link.

import { h } from "../lib/dom.js";
import { empty } from "../parts.js";

export function lockedView() {
  const element = h("div.filling", empty("lock", "This browser has not been let in",
    "Open the link that ", h("code", "atoll dashboard"), " printed. It works once, so if it has been used, run the command again for a new one."));
  return { title: "Locked", element, draw() {} };
}
