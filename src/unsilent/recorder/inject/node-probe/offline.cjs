// Under `unsilent replay`. Nothing stands in for a model in Node, so no TCP connection is made at all.
"use strict";

const { Socket } = require("node:net");
const connect = Socket.prototype.connect;

Socket.prototype.connect = function (...args) {
  const target = Array.isArray(args[0]) ? args[0][0] : args[0];
  const isPipe = typeof target === "string" ? Number.isNaN(Number(target)) : Boolean(target?.path);
  if (isPipe) return connect.apply(this, args);
  const error = Object.assign(new Error("unsilent replay is offline"), { code: "ECONNREFUSED" });
  this.connecting = true;
  process.nextTick(() => this.destroy(error));
  return this;
};
