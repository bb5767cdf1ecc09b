import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { main } from '../../lib/cli/main';
import { Output } from '../../lib/cli/output';

const directory = mkdtempSync(join(tmpdir(), 'simulate-command-'));
const [file, log] = [join(directory, 'saga.yaml'), join(directory, 'calls.log')];
afterAll(() => rmSync(directory, { recursive: true }));

writeFileSync(log, '');
writeFileSync(
  join(directory, 'handlers.mjs'),
  `import { appendFileSync } from 'node:fs';
   export function book(input, { key }) { appendFileSync(${JSON.stringify(log)}, 'book'); return { ref: key }; }
   export function cancel({ ref }) { if (!ref) throw new Error('Which booking?'); }`,
);
writeFileSync(
  file,
  `saga: hotel
handlers: ./handlers.mjs
steps:
  - { id: room, do: book, undo: { do: cancel, with: { ref: "{% $output.ref %}" } } }`,
);

async function saga(...args) {
  let text = '';
  const output = new Output(args.includes('--json'), { write: (more) => (text += more) }, { write: () => true });
  return { exit: await main(['simulate', file, ...args], output), text };
}

test('a sound saga passes with no handler called, and the summary says that it is a sample', async () => {
  const { exit, text } = await saga('--budget', '30');
  expect({ exit, log: readFileSync(log, 'utf8') }).toEqual({ exit: 0, log: '' });
  expect(text).toMatch(
    /hotel: 30 scenarios, no violation.*single faults +\d+ of \d+.*Catch edges.*A sample with seed 1/s,
  );
});

test('a violation exits 1, and its replay command shows it again as a timeline', async () => {
  const { exit, text } = await saga('--real-handlers', '--bail', '--json');
  const [{ invariant, message, scenario, replay }] = JSON.parse(text).violations;
  expect({ exit, invariant, scenario }).toEqual({ exit: 1, invariant: 'undo', scenario: 'outage@room' });
  expect(message).toContain('Which booking?');
  expect(replay).toMatch(/^saga simulate .*saga\.yaml'? --real-handlers --replay outage@room$/);
  const again = await saga('--real-handlers', '--replay', scenario);
  expect({ exit: again.exit, text: again.text }).toEqual({
    exit: 1,
    text: expect.stringContaining('cancel for room (unknown) -> Error: Which booking?'),
  });
});

test.each([
  ['--budget', 'many', /whole number from 1, or \\"all\\"/],
  ['--replay', 'room', /is not a fault/],
  ['--fixtures', 'no-such.json', /no such file/],
])('%s %s is refused as bad usage', async (flag, value, message) => {
  expect(await saga(flag, value, '--json')).toEqual({ exit: 2, text: expect.stringMatching(message) });
});
