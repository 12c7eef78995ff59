// What stands in for a view that has nothing to show, or has failed.

import { h, put } from "../lib/dom.js";
import { Refusal } from "../lib/source.js";
import { sentence } from "../lib/words.js";
import { icon } from "./icons.js";
import { prose } from "./marks.js";

export function empty(title, advice, ...more) {
  return h("div.card.empty", h("h2", title), h("p", prose(advice)), more);
}

export function command(text) {
  return h("pre.command", text);
}

export function notice(kind, ...content) {
  return h("div.notice", { class: kind }, icon(kind), h("div", content));
}

/** Work that the reader need not wait for. */
export function underWay(words) {
  return h("span.aside.under-way", { role: "status" }, icon("waiting"), words);
}

export function reasonOf(error) {
  if (error instanceof Refusal) return sentence(error.message);
  console.error(error);
  return `This is a bug in the page: ${error.message}`;
}

export function failure(error, retry) {
  const isMissing = error.code === "not_found";
  const next = isMissing
    ? h("a.button", { href: "#/" }, "Go to the start")
    : h("button", { onclick: retry }, "Try again");
  return h("div", { role: "alert" }, empty(isMissing ? "Not found" : "This could not be shown", reasonOf(error), next));
}

let toastTimer;

export function toast(text) {
  const element = document.querySelector(".toast");
  put(element, text && h("span", prose(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 3000 + 40 * text.length);
}

/** A button for work that takes a while. It cannot be pressed twice, and says so if the work fails. */
export function actionButton(name, content, work) {
  const button = h(name, { type: "button" }, content);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await work(button);
    } catch (error) {
      if (error.name !== "AbortError") toast(reasonOf(error));
    }
    button.ariaDisabled = null;
  });
  return button;
}
