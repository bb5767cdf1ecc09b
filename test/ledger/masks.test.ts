import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { Vault } from '../../lib/ledger/vault';
import { checkPayload } from '../../lib/planner/check-payload';
import { project } from '../support/cli';
import { Trial } from '../support/trial';

const [ADA, BOB] = ['ada@example.org', 'bob@example.org'];
const PEOPLE = { people: [{ email: ADA }, { email: BOB }] };
const KEYED = `
sensitive: [email]
steps:
  - { id: a, do: make, undo: unmake, with: "{% $input.people{ email: $length(email) } %}" }
  - { id: b, do: make, undo: unmake, with: "{% $steps.a.got %}" }`;

test('sensitive values that became keys reach a later step and the undos whole, and are stored nowhere', async () => {
  const trial = new Trial(KEYED);
  trial.faults['make b'] = ['Down'];
  const report = await trial.run(PEOPLE);
  expect(new Set(trial.log.map(({ input }) => JSON.stringify(input)))).toEqual(new Set([`{"${ADA}":15,"${BOB}":15}`]));
  expect({ outcome: report.outcome, effects: trial.effects }).toEqual({ outcome: 'rolled-back', effects: [] });
  expect(JSON.stringify([report, await (await trial.find()).ledger.readStored()])).not.toContain('example.org');
});

test('forget erases them, and keeps one entry for each', async () => {
  const { run, ledger, stateText } = project(KEYED);
  await run(PEOPLE);
  expect((await ledger('audit', 'r1', '--json')).stdout).not.toContain('example.org');
  await ledger('forget', 'r1', '--reason', 'Asked');
  const { facts } = await ledger('audit', 'r1', '--json');
  expect(facts.find(({ type }) => type === 'begin').input).toEqual({ '[masked]': 15, '[masked] 2': 15 });
  expect(stateText()).not.toContain('example.org');
});

test('whatever the keys are, a fact is stored without the secrets and opens as it was', async () => {
  const key = fc.constantFrom(
    ADA,
    BOB,
    `to ${ADA}`,
    '5551234',
    '7',
    '[masked]',
    '[masked] 2',
    'email',
    'a',
    '__proto__',
  );
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 3 },
      key,
      fc.array(fc.tuple(key, tie('data')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  }));
  const comesBack = async (keyed) => {
    const store = new MemoryStore();
    const vault = () => new Vault(store, 'scope', 'r1', ['secret']);
    const fact = { type: 'begin', input: { secret: [ADA, BOB, 5551234], keyed } };
    const stored = JSON.parse(JSON.stringify(await vault().encrypt('k', fact)));
    expect(JSON.stringify(stored.input)).not.toMatch(/example\.org|5551234/);
    expect(JSON.stringify(await vault().decrypt('k', stored))).toBe(JSON.stringify(fact));
  };
  await fc.assert(fc.asyncProperty(data, comesBack), { seed: 1 });
});

test("a model's payload cannot name an effect by a masked key", () => {
  const manifest = { sensitive: ['email'], actions: [{ name: 'unmake' }] };
  const facts = { manifest, evidence: { ungrounded: () => [] }, originals: [] };
  expect(checkPayload('unmake', { '[masked]': 1 }, facts).problems).toEqual([expect.stringContaining('hidden value')]);
});

const OUR_NAMES = 'source, path, kind, action, reason, step, error, message, declared, by, via, note, entries, failure';

test('fields named like parts of a fact are masked in the data only, also after forget', async () => {
  const { run, ledger } = project(`
sensitive: [${OUR_NAMES}]
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
steps:
  - { id: first, do: make, undo: unmake, with: { source: "{% $input.source %}" } }
  - { id: mail, do: send, irreversible: It cannot be unsent }
  - { id: last, signal: go }`);
  await run({ source: 'tok_4242', kind: 'undo', path: 'first' }, '--approve', 'all');
  await ledger('cancel', 'r1', '--by', 'ann', '--reason', 'Lost tok_4242', '--approve', 'plan');
  expect((await ledger('forget', 'r1', '--reason', 'Asked', '--json')).outcome).toBe('mitigated');
  const { facts } = await ledger('audit', 'r1', '--json');
  const byType = Object.fromEntries(facts.map((fact) => [fact.type, fact]));
  expect(byType).toMatchObject({
    opening: { input: { source: '[masked]' } },
    verdict: {
      failure: { step: null, error: 'Saga.Cancelled' },
      actor: { by: 'ann', via: 'cli', reason: 'Lost [masked]' },
    },
    plan: {
      source: 'authored',
      entries: [
        { path: 'mail', kind: 'remains' },
        { path: 'first', kind: 'undo', action: 'unmake' },
      ],
    },
    closing: { leftovers: [{ path: 'mail', declared: true, reason: expect.stringContaining('cannot be unsent') }] },
  });
});
