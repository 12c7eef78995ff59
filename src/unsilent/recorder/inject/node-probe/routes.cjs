// What a POST is for: by its path, else by a look at its body. A test holds it to the choices of `probe/routes.py`.
"use strict";

const [MODEL, EMBEDDING, RERANK, MCP] = ["model", "embedding", "rerank", "mcp"];

// Each route, and the fields of which the body must name one. Applications have a `/api/chat` of their own too.
const ROUTES = [
  [MODEL, /\/chat\/completions$|:(?:streamG|g)enerateContent$|\/deployments\/[^/]+\/completions$/, []],
  [MODEL, /\/publishers\/anthropic\/models\/[^/]+:(?:streamR|r)awPredict$/, []],
  [MODEL, /\/services\/aigc\/(?:text|multimodal)-generation\/generation$/, []],
  [MODEL, /\/v1\/messages$|\/api\/(?:chat|generate)$|\/responses\/compact$/, ["model"]],
  [MODEL, /\/model\/[^/]{1,900}(?:\/[^/]{1,80})?\/converse(?:-stream)?$/, ["messages"]],
  [MODEL, /\/responses$/, ["model", "input", "prompt"]],
  [MODEL, /\/(?:v1|beta)\/completions$|\/completion$/, ["prompt", "messages"]],
  [EMBEDDING, /:(?:embedContent|batchEmbedContents)$|\/text-embedding$/, []],
  [EMBEDDING, /\/embed(?:dings?)?$/, ["model", "input", "inputs", "content", "texts"]],
  [RERANK, /[/-]rerank(?:s|ing)?$/, ["query"]],
];
// These take the body of a model call, or one like it, and generate no text.
const NOT_A_CALL = [
  /(?:count[_-]?tokens|input_tokens|tokeniz\w{1,20}|apply-template|token_counter|moderations|cachedContents)$/i,
  /\/(?:api\/create|audio\/\w+|images\/\w+|videos|threads(?:\/.{0,500})?)$/i,
  /\/(?:image|video)-(?:synthesis|generation)(?:\/generation)?$/i,
];
const TELEMETRY = [
  /\/v1\/(?:traces|logs|metrics)$|\/traces\/ingest$|\/runs\/(?:batch|multipart)$/,
  /\/api\/public\/(?:ingestion|otel)|\/api\/\d+\/envelope$|\/api\/v2\/spans$|\/v0\.\d\/traces$/,
];
// A log of a call holds its answer or its times as well as its prompt.
const LOG_FIELDS = [
  ...["output", "outputs", "response", "completion", "choices", "run_type", "traceId", "trace_id", "startTime"],
  ...["start_time", "end_time", "timestamp"],
];
const SIGNS = ["model", "contents", "messages", "jsonrpc", "n_predict"];
const GENERATION_FIELDS = ["model", "max_tokens", "max_completion_tokens", "temperature", "tools", "anthropic_version"];

const namesAny = (body, fields) => fields.some((field) => body.includes(`"${field}"`));
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const hasAny = (object, fields) => fields.some((field) => field in object);
const isListOf = (value, field) => Array.isArray(value) && value.some((item) => isObject(item) && field in item);

// `body` is a Buffer, or null where it cannot be looked at. Undefined: not worth recording.
function kindOf(pathname, body) {
  const path = pathname.replace(/(?<!\/)\/+$/, ""); // only from the first of a run, or it takes quadratic time
  const kind = kindAt(path, body);
  if (kind || !body || [...TELEMETRY, ...NOT_A_CALL].some((route) => route.test(path))) return kind;
  return kindOfBody(body);
}

function kindAt(path, body) {
  const fits = ([, route, fields]) => route.test(path) && (!fields.length || !body || namesAny(body, fields));
  return ROUTES.find(fits)?.[0];
}

function kindOfBody(body) {
  const request = body.toString("latin1", 0, 64).trimStart().startsWith("{") && namesAny(body, SIGNS) && parsed(body);
  if (!request) return undefined;
  if ("jsonrpc" in request) return request.method === "tools/call" ? MCP : undefined;
  if (hasAny(request, LOG_FIELDS)) return undefined;
  if (isModelRequest(request)) return MODEL;
  if ("model" in request && "query" in request && Array.isArray(request.documents)) return RERANK;
  return "model" in request && "input" in request && "encoding_format" in request ? EMBEDDING : undefined;
}

function isModelRequest(request) {
  if (isListOf(request.contents, "parts")) return true;
  if ("prompt" in request && hasAny(request, ["max_tokens", "n_predict"])) return true;
  const messages = request.messages || (isObject(request.input) ? request.input.messages : request.input);
  return isListOf(messages, "role") && hasAny(request, GENERATION_FIELDS);
}

// The JSON object in a text or a Buffer, or null.
function parsed(text) {
  try {
    const value = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

module.exports = { EMBEDDING, MODEL, isObject, kindAt, kindOf, parsed };
