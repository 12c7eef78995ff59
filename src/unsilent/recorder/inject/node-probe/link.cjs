// Events as the frames of `probe/frames.py`. Whatever is not recorded is counted.
"use strict";

const { writeSync } = require("node:fs");
const options = require("./options.cjs");
const { DirectSocket, QueuedSocket } = require("./sockets.cjs");

const MAX_BODY_BYTES = 64 << 20;
const { now: milliseconds } = Date;
const { stringify } = JSON;
const losses = new Map();
const beforeExit = [];
let socket = null;

const now = () => milliseconds() / 1000;
const newId = () => require("node:crypto").randomBytes(8).toString("hex");

function pack(head, bodies = {}) {
  const sizes = Object.entries(bodies).map(([name, body]) => [name, body.length]);
  const text = Buffer.from(stringify(sizes.length ? { ...head, bodies: Object.fromEntries(sizes) } : head));
  const prefix = Buffer.alloc(8);
  const frame = Buffer.concat([prefix, text, ...Object.values(bodies)]);
  frame.writeUInt32BE(text.length, 0);
  frame.writeUInt32BE(frame.length - prefix.length - text.length, 4);
  return frame;
}

function open() {
  if (socket) return;
  const [scheme, port, token] = options.collector.split(":");
  socket =
    scheme === "tcp" ? new QueuedSocket(Number(port), pack({ token }), countLoss) : new DirectSocket(options.collector);
  process.on("exit", () => guard("ending", settle));
}

function send(head, bodies) {
  open();
  sendLosses();
  const frame = pack(head, bodies);
  try {
    socket.write(frame);
  } catch (error) {
    countLoss(error.message);
  }
}

function sendLosses() {
  for (const [name, count] of losses) {
    try {
      socket.write(pack({ kind: "lost", id: newId(), started: now(), name, count }));
    } catch {
      return;
    }
    losses.delete(name);
  }
}

function countLoss(reason) {
  losses.set(reason, (losses.get(reason) ?? 0) + 1);
}

function settle() {
  beforeExit.forEach((listener) => listener());
  socket.lastChance();
  sendLosses();
  socket.flush();
  if (losses.size) {
    const count = [...losses.values()].reduce((sum, some) => sum + some);
    writeSync(2, `unsilent: ${count} events were not recorded: ${[...losses.keys()].sort().join("; ")}\n`);
  }
}

// Wrap our own code in it, and never the program's. After a fault it returns undefined.
function guard(doing, work) {
  try {
    return work();
  } catch (error) {
    try {
      countLoss(`${error?.name} in the recorder, while ${doing}`);
      open();
      if (process.env.UNSILENT_DEBUG) writeSync(2, `${error?.stack}\n`);
    } catch {
      // standard error is closed, or the stack is exhausted
    }
  }
}

module.exports = { MAX_BODY_BYTES, beforeExit, guard, newId, now, send };
