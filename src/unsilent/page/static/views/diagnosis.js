// A run opens on what went wrong.

import { h } from "../lib/dom.js";
import { runLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, number, sentence } from "../lib/words.js";
import { flowPicture } from "../parts/flow.js";
import { icon } from "../parts/icons.js";
import { section } from "../parts/layout.js";
import { prose, stepRef, stepRefs } from "../parts/marks.js";
import { paged } from "../parts/paging.js";
import { foldedProblem, problemCard } from "../parts/problem.js";
import { notice } from "../parts/states.js";
import { inRunFrame } from "./frame.js";

const IN_FULL = 3;

export const diagnosis = inRunFrame("diagnosis", (run) => {
  const grave = run.problems.slice(0, IN_FULL).filter((problem) => problem.severity !== "note");
  const whole = run.flows.filter((flow) => !flow.finding);
  return h(
    "div.sections",
    h(
      "div.stack",
      run.damaged.map((words) => notice("warning", sentence(words))),
      grave.length ? grave.map((problem) => problemCard(run, problem)) : allClear(run),
      verdict(run),
    ),
    run.problems.length > grave.length && lesser(run, grave.length),
    whole.length > 0 &&
      section(
        "What arrived whole",
        null,
        whole.map((flow) => h("div.card.problem", h("h3", sentence(flow.title)), flowPicture(run.id, flow))),
      ),
    exchange(run),
    unchecked(run),
  );
});

function allClear(run) {
  // With no problems, the headline has the count.
  const count = run.problems.length ? `${counted(run.unchecked.length, "thing")} could not be checked: see` : "See";
  const caveat = run.unchecked.length ? `${count} below. ` : "";
  const shape = run.unchecked.length && !run.flows.length ? "unknown" : "clear";
  return h(
    "div.card.padded.all-clear",
    h("span.severity", { class: shape }, icon(shape)),
    h(
      "div",
      h("h2", run.problems.length ? "No errors or warnings" : sentence(run.headline)),
      h(
        "p.faint",
        `${caveat}This does not show that the answer is right. To judge that, `,
        h("a", { href: runLink(run.id, "reading") }, "read it against the evidence"),
        ".",
      ),
    ),
  );
}

function verdict({ id, classification: found }) {
  if (!found) return null;
  return notice(
    "note",
    h("strong", `Verdict: ${found.message}. `),
    found.reason && [prose(sentence(found.reason)), ". "],
    prose(sentence(found.help)),
    ". ",
    stepRef(id, found.step),
  );
}

function lesser(run, from) {
  const list = h("div.card.folds");
  const total = run.problems.length + run.more_problems;
  const slice = {
    items: run.problems.slice(from),
    offset: from,
    total,
    next: run.more_problems && source.isLive ? run.problems.length : null,
  };
  const load = (offset, limit) => source.get(["runs", run.id, "problems"], { offset, limit });
  const [, later] = paged(list, slice, { noun: "problem", load, draw: (problem) => foldedProblem(run, problem) });
  const areNotes = run.problems[from].severity === "note";
  return section(areNotes ? "Notes" : "More problems", areNotes && "worth seeing, and often normal", list, later);
}

function exchange(run) {
  const side = (title, text, step) =>
    h(
      "div.card.padded.said",
      h("h3.faint", title, " ", step && stepRef(run.id, step)),
      text ? h("p.clamp", text) : h("p.faint", "None was recorded."),
    );
  const failed = run.error && !run.answer;
  const end = failed
    ? side("Ended with", [run.error.type, run.error.message].filter(Boolean).join(": "))
    : side("Answered", run.answer, run.answer_step);
  return Boolean(run.question || run.answer) && h("div.halves", side("Asked", run.question), end);
}

function unchecked(run) {
  const items = run.unchecked.map((item) =>
    notice(
      "unknown",
      h("p", prose(sentence(item.reason))),
      item.help && h("p.faint", "To have it checked: ", prose(item.help)),
      h(
        "p.aside",
        h("span.mono", item.rules.join(", ")),
        item.steps.length > 0 && [" at ", stepRefs(run.id, item.steps)],
      ),
    ),
  );
  const silenced = Object.entries(run.silenced).map(([rule, count]) => `${rule} (${number(count)})`);
  if (silenced.length)
    items.push(notice("note", `The configuration silenced or lowered these findings: ${silenced.join(", ")}.`));
  return items.length > 0 && section("What could not be checked", "unknown, and so neither lost nor fine", items);
}
