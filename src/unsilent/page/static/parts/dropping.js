// A file that is dropped on the page, or chosen, is checked.

import { h } from "../lib/dom.js";
import { go, link, runLink } from "../lib/links.js";
import { Refusal, source } from "../lib/source.js";
import { number } from "../lib/words.js";
import { icon } from "./icons.js";
import { toast } from "./states.js";

/** What became of each file, by its number: `{ file, checked }` or `{ file, error }`. */
export const dropped = [];

export function chooseFileButton() {
  const input = h("input", { type: "file", multiple: true, hidden: true, "aria-label": "A trace to check" });
  input.addEventListener("change", () => {
    check([...input.files]);
    input.value = "";
  });
  return h("span", h("button", { onclick: () => input.click() }, icon("upload"), "Check a file"), input);
}

export function listenToDrops() {
  const zone = h("div.drop-zone", { hidden: true }, "Drop a trace to check it");
  const on = (name, act) =>
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      act(event);
    });
  document.body.append(zone);
  on("dragover", () => (zone.hidden = false));
  on("dragleave", (event) => (zone.hidden = !event.relatedTarget));
  on("drop", (event) => {
    zone.hidden = true;
    check([...event.dataTransfer.files]);
  });
}

async function check(files) {
  const outcomes = [];
  for (const file of files) {
    toast(`Checking ${file.name}`);
    outcomes.push(
      await send(file).then(
        (checked) => ({ file, checked }),
        (error) => ({ file, error }),
      ),
    );
  }
  if (!outcomes.length) return;
  const [{ checked }] = outcomes;
  const list = link(["files", dropped.push(outcomes)]);
  toast(checked ? "Checked. Nothing was stored." : "");
  source.listAddress = list;
  go(
    outcomes.length === 1 && checked?.runs.length === 1 && !checked.damaged.length ? runLink(checked.runs[0].id) : list,
  );
}

export async function send(file, query = {}) {
  const most = source.about.max_file_bytes;
  if (file.size > most)
    throw new Refusal(
      "too_large",
      `The page takes files of up to ${number(Math.floor(most / 2 ** 20))} MB. Check this one with \`unsilent check\`.`,
    );
  return source.post(["files"], { name: file.name, ...query }, file);
}
