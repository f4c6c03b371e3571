import { expect, test } from 'vitest';
import { expectIntact, refusal, verdict } from '../faults/support.js';
import { startGateway } from '../support/gateway.js';
import { programPath } from './programs.js';

/** It fails as the user's name says. */
const FAULTY = `package hookgate.rules.faulty

value := 1 if input.user == "traps"
value := 2 if input.user == "traps"
deny contains "x" if value

tenfold(text) := concat("", [text | some _ in numbers.range(1, 10)])
deny contains "x" if {
	input.user == "grows"
	tenfold(tenfold(tenfold(tenfold(tenfold(tenfold(tenfold(tenfold(input.user)))))))) == ""
}

deny contains "x" if {
	input.user == "loops"
	range := numbers.range(1, 5000)
	some a in range
	some b in range
	some c in range
	[a, b] == [c, -1]
}
`;

test('a policy that traps, exhausts memory or runs too long refuses that call alone, on the record', async () => {
  const gateway = await startGateway({
    state: {
      'hookgate.yaml': JSON.stringify({ policy: 'policy', opa: programPath('opa') }),
      'policy/faulty.rego': FAULTY,
    },
  });
  for (const [user, cause] of Object.entries({
    traps: /faulty\.rego.*conflict/,
    grows: /needs more than 256 MiB/,
    loops: /ran for more than 2000 ms/,
  })) {
    expect(await verdict(gateway, 'ls', { user })).toMatchObject(refusal(cause));
    expect(await gateway.records(`user=${user}`)).toMatchObject([
      { effect: 'deny', failures: [{ message: expect.stringMatching(cause) }] },
    ]);
    expect((await verdict(gateway)).effect).toBe('pass');
  }
  expect(await gateway.metrics()).toMatch(/^hookgate_plugin_failures_total\{.*policy.*\} 3/m);
  await expectIntact(gateway);
});
