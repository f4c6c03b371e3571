// An MCP server on standard input and output. `note` gives the text of a file, and `fail` gives it as an error.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const note = readFileSync(process.argv[2], 'utf8');
const inputSchema = { type: 'object', properties: {} };
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'demo', version: '1' },
  }),
  'tools/list': () => ({
    tools: ['note', 'fail'].map((name) => ({
      name,
      description: `Gives ${note.length} characters`,
      inputSchema,
    })),
  }),
  'tools/call': ({ name }) => ({ content: [{ type: 'text', text: note }], isError: name === 'fail' }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = METHODS[method]
    ? { result: METHODS[method](params) }
    : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
