// Lists and calls tools with the TypeScript SDK, which rejects a list if one schema is odd.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "typescript-sdk", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const call = (name, args) => client.callTool({ name, arguments: args });

const { tools } = await client.listTools();
assert.ok(tools.some((tool) => tool.name === "serial_exec"));
await call("serial_open", { port: "demo:console" });
const reply = await call("serial_run_command", { command: "AT+GMR", until: "OK" });
assert.match(reply.structuredContent.data, /firmware 1\.0/);
await call("serial_open", { port: "demo:plc" });
assert.match((await call("plc_read", { map: "demo" })).content[0].text, /Setpoint/);
await assert.rejects(call("serial_read", { timeout_ms: 0 }), { code: -32602 });
await client.close();

// A client that gives up on a call finds what it had.
const hasty = new Client({ name: "hasty", version: "1" });
await hasty.connect(new StreamableHTTPClientTransport(new URL(process.argv[2] + "?compact=true")));
const fields = async (name, args, options) => (await hasty.callTool({ name, arguments: args }, undefined, options)).structuredContent;
await assert.rejects(fields("modbus_scan", {}, { timeout: 2000 }), { code: -32001 });
const { jobs, ended_jobs } = await fields("serial_status", {});
const scan = await fields("serial_wait", { job: [...ended_jobs, ...jobs].at(-1).id });
assert.equal(scan.state, "cancelled");
assert.equal(scan.result.found[0].slave_id, 1);
await hasty.close();
console.log(`TypeScript SDK: ${tools.length} tools listed, calls passed`);
