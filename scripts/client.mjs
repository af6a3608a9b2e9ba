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
console.log(`TypeScript SDK: ${tools.length} tools listed, calls passed`);
