/** Real records of these calls, in which `NNN` then varies from call to call. */
export async function callTemplates(gateway) {
  const shell = (command) => ({ tool: 'shell', args: { command } });
  const calls = [
    shell('git status --short'),
    shell('cd packages/NNN && npm test -- --reporter=dot 2>&1 | tail -20'),
    shell('grep -rn "handleNNN" src --include=*.ts | head'),
    shell('curl -s https://NNN.api.example/v1/items'),
    shell('git reset --hard NNN'),
    { tool: 'read', args: { path: 'src/NNN/index.ts' } },
    { tool: 'read', args: { path: 'docs/NNN.md' } },
    { tool: 'write', args: { path: 'src/NNN/view.ts', content: 'export const NNN = 1;\n'.repeat(40) } },
  ];
  const made = [];
  for (const [index, call] of calls.entries()) {
    const whole = {
      ...call,
      taskId: 's',
      callId: `c${index}`,
      home: '/home/dev',
      workspace: '/home/dev/shop',
      canPrompt: true,
    };
    const { callKey } = await gateway.json('/v1/calls/before', whole);
    await gateway.json('/v1/calls/after', {
      ...whole,
      exitCode: 0,
      result: 'Line NNN of what the tool printed.\n'.repeat(30),
    });
    made.push(JSON.stringify((await gateway.json(`/v1/audit?order=oldest&call=${callKey}`)).records));
  }
  return made;
}
