// Calls of every sort to a scripted server in the same process. It prints all that it can see of them.
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";

const event = (value) => `data: ${JSON.stringify(value)}\n\n`;
const WORD = event({ choices: [{ delta: { content: "你好" }, finish_reason: null }] });
const STOP = event({ choices: [{ delta: {}, finish_reason: "stop" }] });
const USAGE = event({ choices: [], usage: { prompt_tokens: 7 } });
const ANSWER = JSON.stringify({ choices: [{ message: { content: "你好" }, finish_reason: "stop" }] });
const JSON_TYPE = { "content-type": "application/json", "x-request-id": "r-1", "set-cookie": "private=1" };

let held; // the response that the server has not ended
let arrived = () => {};
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const [, name] = request.url.split("/");
  response.sendDate = false;
  held = response;
  arrived();
  const stream = () => response.writeHead(200, { "content-type": "text/event-stream" });
  if (name === "moved") response.writeHead(307, { location: "/target/chat/completions" }).end();
  else if (name === "zipped") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(ANSWER));
  else if (name === "limited") response.writeHead(429, "Slow Down", { "retry-after": "3" }).end('{"error":"slow"}');
  else if (name === "empty") response.writeHead(204).end();
  else if (name === "vectors") response.end(JSON.stringify({ data: [{ embedding: Array(99).fill(0.25) }] }));
  else if (name === "flood") stream().write(WORD.repeat(100_000));
  else if (name === "unfinished") stream().end(WORD);
  else if (name === "answered") stream().write(WORD + STOP);
  else if (name.startsWith("held")) stream().write(WORD);
  else if (name.startsWith("stream")) {
    const hasUsage = JSON.parse(body).stream_options?.include_usage;
    stream().end(`${WORD}${STOP}${hasUsage ? USAGE : ""}data: [DONE]\n\n`);
  } else if (!name.startsWith("silent")) response.writeHead(200, JSON_TYPE).end(ANSWER);
}).listen(0, "127.0.0.1");
await once(server, "listening");

const base = `http://127.0.0.1:${server.address().port}`;
const BODY = JSON.stringify({ model: "m", messages: [{ role: "user", content: "问题" }], stream: true });
const url = (name) => `${base}/${name}/chat/completions`;
const post = (name, more) => fetch(url(name), { method: "POST", body: BODY, ...more }); // the site
const failure = (promise) => promise.then(String, (error) => [error.constructor.name, error.name, error.message]);
const seen = {};

function properties(response) {
  const { redirected, status, statusText, ok, type, bodyUsed } = response;
  const rest = [response instanceof Response, Object.keys(response), response.url.slice(base.length)];
  return [redirected, status, statusText, ok, type, bodyUsed, [...response.headers], ...rest];
}

async function afterOneChunk(name, more) {
  const reader = (await post(name, more)).body.getReader();
  await reader.read();
  return reader;
}

for (const name of ["plain", "moved", "zipped", "limited", "empty", "stream", "unfinished"]) {
  const response = await post(name, { headers: { authorization: "Bearer hidden" } });
  const copy = response.clone();
  seen[name] = [properties(response), properties(copy), await response.text(), (await copy.blob()).type];
  seen[name].push(response.bodyUsed, await failure(response.json()));
  seen[name].push(await failure((async () => response.headers.set("a", "b"))()));
}
seen.fetch = [fetch.name, fetch.length];

seen.bytes = await (await post("bytes", { body: Buffer.from(`..${BODY}`).subarray(2) })).json();
seen.blob = await (await post("blob", { body: new Blob([BODY]) })).json();
seen.upload = await (await post("upload", { body: new Blob([BODY]).stream(), duplex: "half" })).json();
const request = new Request(url("request"), { method: "POST", body: BODY });
seen.request = [await (await fetch(request)).json(), request.bodyUsed, await failure(fetch(request))];

seen.sized = await (await post("stream-sized", { headers: { "content-length": Buffer.byteLength(BODY) } })).text();
for (const [name, given] of Object.entries({ own: '{"include_usage":true}', null: "null", other: '{"a":1}' })) {
  const body = `{"stream":true,"seed":12345678901234567890,"stream_options":${given}}`;
  seen[name] = await (await post(`stream-${name}`, { body })).text();
}

const own = (await post("stream-byob")).body.getReader({ mode: "byob" });
seen.byob = 0;
for (let read; !(read = await own.read(new Uint8Array(7))).done; ) seen.byob += read.value.length;

for await (const _ of (await post("held-break")).body) break;
await once(held, "close");

const flood = (await post("flood")).body.getReader();
const first = await flood.read();
await (await post("meanwhile")).text();
console.error(JSON.stringify({ read: first.value.length }));
await flood.cancel();

for (let text = "", reader = (await post("answered")).body.getReader(); ; ) {
  text += Buffer.from((await reader.read()).value);
  if (text.includes('"stop"')) {
    await reader.cancel();
    break;
  }
}

let control = new AbortController();
let reader = await afterOneChunk("held-abort", { signal: control.signal });
control.abort();
seen.abort = [await failure(reader.closed), await failure(reader.read())];

control = new AbortController();
const unread = await post("held-unread", { signal: control.signal });
control.abort();
seen.unread = await failure(unread.text());

for (const [name, reason] of Object.entries({ abort: new RangeError(), timeout: new DOMException("", "TimeoutError") })) {
  control = new AbortController();
  arrived = () => control.abort(reason);
  seen[`silent-${name}`] = await post(`silent-${name}`, { signal: control.signal }).catch((error) => error === reason);
  arrived = () => {};
}

reader = await afterOneChunk("held-cut");
held.destroy();
seen.cut = await failure(reader.read());

arrived = () => held.destroy();
seen.refused = await failure(post("silent-refused"));
arrived = () => {};
seen.invalid = [await failure(fetch()), await failure(fetch("nowhere", { method: "POST" }))];

const call = (path, body) => fetch(base + path, { method: "POST", body: JSON.stringify(body) }).then((r) => r.text());
seen.vectors = await call("/vectors/embeddings", { model: "m", input: "a" });
await call("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "orders" } });
await call("/other", { jsonrpc: "2.0", id: 2, method: "tools/list" });
await (await fetch(url("other"))).text();

await post("held-forgotten").then(() => {});
const collecting = setInterval(gc, 10);
await once(held, "close");
clearInterval(collecting);

await Promise.all(["together-1", "together-2"].map(async (name) => (await post(name)).text()));

console.log(JSON.stringify(seen));
server.closeAllConnections();
server.close();
