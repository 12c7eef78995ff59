// One request and its response, as a step.
"use strict";

const { MAX_BODY_BYTES, beforeExit, guard, newId, now, send } = require("./link.cjs");
const { EMBEDDING, MODEL, kindAt } = require("./routes.cjs");
const { describeError } = require("./sites.cjs");

const MAX_HELD_BYTES = 4 * MAX_BODY_BYTES; // of all the responses under way
const KEPT_HEADERS = [
  /^(?:content-type|server|retry-after(?:-ms)?|x-should-retry|openai-processing-ms|x-litellm-(?:call-id|version))$/,
  /^(?:(?:x-|apim-|x-dashscope-)?request-id|x-amzn-requestid|x-ds-trace-id|x-unsilent-stale)$/,
  /^(?:ratelimit|x-ratelimit-|x-rate-limit-|anthropic-ratelimit-)/,
];
const STREAM_TYPE = /event-stream|ndjson|jsonl|json-lines|stream\+json|amazon\.eventstream/i;
const SSE_START = /^(?:data|event|id):/;
// A stop reason, an error or an end marker. Inside a JSON string a quote has a backslash before it, so the model's
// own words do not match.
const ANSWERED = [
  /^data: ?\[DONE\]|"finish_?[rR]eason": ?"(?!null"|")|"stop_?[rR]eason": ?"|"(?:done|stop)": ?true|"blockReason"/m,
  /"type": ?"(?:message_stop|error|response\.(?:completed|incomplete|failed))"|"error": ?["{]/,
  /"jsonrpc"[^\n]{0,100}"result"|\{\s*"result"/,
];
// Not `{31,}`, for which V8 keeps a place on its stack for each character.
const VECTOR = /(\[)\s*-?\d[^[\]"]{31}[^[\]"]*(?=\])|("embedding":\s*")[^"]{32}[^"]*/g;

const open = new Set();
const busyLanes = new Set();
let heldBytes = 0;

beforeExit.push(() => open.forEach((exchange) => guard("ending an HTTP call", () => exchange.drop())));

class Exchange {
  #id = newId();
  #chunks = [];
  #size = 0;
  #problem = "";
  #lane = 0;
  #lastRead;
  #status;
  #headers;

  constructor(kind, url, fields, request) {
    this.kind = kind;
    this.path = url.pathname;
    while (busyLanes.has(this.#lane)) this.#lane++; // steps of one lane happen one after another
    const lane = `${process.pid}-${require("node:worker_threads").threadId}.${this.#lane}`;
    const head = { name: `POST ${this.path}`, method: "POST", url: url.origin + this.path + url.search, lane };
    this.#sendRequest({ ...head, started: now(), ...fields }, request);
    busyLanes.add(this.#lane);
    open.add(this);
  }

  // For a body that could not be had at the start.
  requested(request) {
    this.#sendRequest({}, request);
  }

  responded({ status, headers }) {
    this.#status = status;
    this.#headers = Object.fromEntries([...headers].filter(([name]) => KEPT_HEADERS.some((kept) => kept.test(name))));
    this.#lastRead = now();
  }

  // `chunk` is a Buffer that the program has no hold on.
  feed(chunk) {
    this.#lastRead = now();
    if (this.#problem || !open.has(this)) return;
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    heldBytes += chunk.length;
    if (this.#size > MAX_BODY_BYTES) this.lose(tooLarge("response"));
    else if (heldBytes > MAX_HELD_BYTES) this.lose("too many large responses were under way at once");
  }

  lose(problem) {
    this.#take();
    this.#problem = problem;
  }

  // The body came to its end. An API that we do not know may have no end marker.
  finish() {
    const isKnown = this.#status === 200 && kindAt(this.path, null) === MODEL && !this.#problem;
    this.#end(({ isStream, isAnswered }) => (isKnown && isStream && !isAnswered ? { outcome: "cut" } : {}));
  }

  // A timeout is an error, but the program's decision: the server has not cut anything.
  fail(error, signal) {
    const isTimeout = error?.name === "TimeoutError" || /TIMEOUT/.test(error?.cause?.code);
    if (!isTimeout && (signal?.aborted || error?.name === "AbortError")) return this.giveUp("cancelled");
    this.#end(() => ({ error: describeError(error), outcome: this.#status && !isTimeout ? "cut" : undefined }));
  }

  // Nobody has to read what follows an answer, or the body of an error.
  giveUp(outcome, ended) {
    this.#end(({ isAnswered }) => ({ ended, outcome: isAnswered || this.#status >= 300 ? undefined : outcome }));
  }

  // The program has let go of the response without closing it, perhaps long ago.
  drop() {
    this.giveUp("abandoned", this.#lastRead);
  }

  // `request` is a Buffer, or the reason why there is none; undefined if it is still to come.
  #sendRequest(head, request) {
    const reason = typeof request === "string" ? request : request?.length > MAX_BODY_BYTES && tooLarge("request");
    const gaps = reason ? [{ part: "input", reason, remedy: "" }] : undefined;
    send({ ...head, gaps, kind: "http", id: this.#id }, request && !reason ? { request } : {});
  }

  #take() {
    const chunks = this.#chunks;
    heldBytes -= this.#size;
    [this.#chunks, this.#size] = [[], 0];
    return chunks;
  }

  #end(ending) {
    if (!open.delete(this)) return;
    busyLanes.delete(this.#lane);
    const body = Buffer.concat(this.#take());
    const isStream =
      STREAM_TYPE.test(this.#headers?.["content-type"] ?? "") ||
      SSE_START.test(body.toString("latin1", 0, 6)) ||
      (this.#status < 300 && this.path.endsWith(":streamGenerateContent"));
    const text = isStream ? body.toString("latin1") : "";
    const fields = ending({ isStream, isAnswered: ANSWERED.some((sign) => sign.test(text)) });
    const gaps = this.#problem ? [{ part: "output", reason: this.#problem, remedy: "" }] : undefined;
    const head = { kind: "http", id: this.#id, status: this.#status, headers: this.#headers, gaps };
    const kept = this.kind === EMBEDDING && this.#status === 200 ? withoutVectors(body) : body;
    const bodies = kept.length ? { [isStream ? "stream" : "response"]: kept } : {};
    send({ ...head, ...fields, ended: fields.ended ?? now() }, bodies);
  }
}

function tooLarge(name) {
  return `the ${name} has more than ${MAX_BODY_BYTES.toLocaleString("en")} bytes, which is the most that is recorded`;
}

function withoutVectors(body) {
  return Buffer.from(body.toString("latin1").replace(VECTOR, "$1$2"), "latin1");
}

module.exports = { Exchange, withoutVectors };
