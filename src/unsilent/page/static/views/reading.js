// A run read in five steps, from what was done to what was claimed.

import { h } from "../lib/dom.js";
import { runLink, stepLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, sentence } from "../lib/words.js";
import { icon } from "../parts/icons.js";
import { findingLines, statusTag, stepRef } from "../parts/marks.js";
import { timelineRow } from "../parts/rows.js";
import { inRunFrame } from "./frame.js";

const VERDICTS = {
  supported: ["clear", "Supported"],
  contradicted: ["error", "Contradicted"],
  guess: ["unknown", "No evidence"],
};

export const reading = inRunFrame("reading", async ({ id }, { query }, life) => {
  const view = await source.get(["runs", id, "reading"], {}, life);
  const leftOut = (list, noun) =>
    view.left_out[list] > 0 &&
    h(
      "p.aside",
      `${counted(view.left_out[list], `quieter ${noun}`)} left out. `,
      h("a", { href: runLink(id, "timeline") }, "The timeline has all."),
    );
  const card = (items, none) => (items.length ? h("div.card.pairs", items) : h("p.faint", none));
  const noCalls = "The run called no tool.";
  const parts = [
    [
      "timeline",
      "what was done",
      h(
        "ol.card.steps",
        view.timeline.map((row) => timelineRow(row, stepLink(id, row.label))),
      ),
      leftOut("timeline", "row"),
    ],
    [
      "arguments",
      "what was asked for",
      card(
        view.calls.map((call) => h("div.call", callHead(id, call), excerpt(call.arguments || "(none)"))),
        noCalls,
      ),
      leftOut("calls", "call"),
    ],
    [
      "results",
      "what came back",
      card(
        view.calls.map((call) => h("div.call", callHead(id, call, true), result(call))),
        noCalls,
      ),
      leftOut("calls", "call"),
    ],
    [
      "paraphrase",
      "what the model made of it",
      card(
        view.paraphrases.map((pair) => retelling(id, pair)),
        "The model retold no result.",
      ),
      leftOut("paraphrases", "pair"),
    ],
    ["answer", "what it claims, against the evidence", answer(id, view), leftOut("claims", "claim")],
  ];
  const sections = new Map(
    parts.map(([name, about, ...content], at) => [
      name,
      h(
        "section.section",
        h("header", h("h2", `${at + 1}. ${sentence(name)}`), h("span.faint", about)),
        name !== "timeline" && view.findings[name]?.length > 0 && h("div.found", findingLines(view.findings[name])),
        content,
      ),
    ]),
  );
  const index = parts.map(([name], at) =>
    h(
      "a",
      { href: `${runLink(id, "reading")}?part=${name}` },
      `${at + 1}. ${sentence(name)}`,
      worstOf(view.findings[name]),
    ),
  );
  life.shown = () => sections.get(query.part)?.scrollIntoView();
  life.follow = (next) =>
    next.parts[1] === id && sections.has(next.query.part) && !sections.get(next.query.part).scrollIntoView();
  return h(
    "div.reading",
    h("nav", { "aria-label": "The five steps" }, index),
    h("div.sections", [...sections.values()]),
  );
});

function worstOf(findings = []) {
  const worst = ["error", "warning", "note"].find((severity) => findings.some((found) => found.severity === severity));
  return worst && h("span.severity", { class: worst, role: "img", "aria-label": worst }, icon(worst));
}

function callHead(run, call, withOutcome) {
  return h(
    "div",
    h("strong.clip", call.tool),
    h(
      "div.wraps.aside",
      stepRef(run, call.label),
      withOutcome && [call.status !== "ok" && statusTag(call.status), call.size],
    ),
  );
}

function excerpt(text) {
  return h("pre.text.code", { tabindex: 0 }, text);
}

function result(call) {
  const shortfall = call.shortfall && h("span.severity.warning", icon("warning"), sentence(call.shortfall));
  return h(
    "div.long-text",
    call.result === null ? h("p.faint", "The result was not recorded.") : excerpt(call.result || "(empty)"),
    shortfall,
  );
}

function retelling(run, { call, step, said, claims }) {
  const returned = call
    ? h(
        "div.long-text",
        h(
          "div.wraps.aside",
          h("strong", call.tool),
          "returned at",
          stepRef(run, call.label),
          call.status !== "ok" && statusTag(call.status),
        ),
        result(call),
      )
    : h("p.faint", "No call came before this.");
  const retold = h(
    "div.long-text",
    h("div.wraps.aside", h("strong", "The model"), "said at", stepRef(run, step)),
    h("pre.text.words", said),
    claims.map((claim) => claimItem(run, claim)),
  );
  return h("div.halves", returned, retold);
}

function answer(run, view) {
  if (view.answer === null) return h("p.faint", "No answer was recorded.");
  const claims = view.claims.length
    ? view.claims.map((claim) => claimItem(run, claim))
    : h("p.faint", "It makes no claim of a kind that can be checked against the tools' results.");
  return h(
    "div.card.pairs",
    h(
      "div.halves",
      h("div.long-text", h("div.aside", stepRef(run, view.answer_step)), h("pre.text.words", view.answer)),
      h("div.stack", claims),
    ),
  );
}

function claimItem(run, claim) {
  const [shape, words] = VERDICTS[claim.verdict];
  return h(
    "div.claim",
    { class: shape },
    h(
      "div.wraps",
      h("span.severity", { class: shape }, icon(shape), words),
      h("span.faint", [claim.kind, claim.reason].filter(Boolean).join(": ")),
    ),
    h("p", "“", h("span", claim.words), "”"),
    claim.call &&
      h("div.evidence", stepRef(run, claim.call, `evidence: step ${claim.call}`), h("span.mono.clamp", claim.excerpt)),
  );
}
