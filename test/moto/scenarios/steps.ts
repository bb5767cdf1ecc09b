import assert from 'node:assert/strict';
import type { Scenario } from '../scenario';
import { trial } from './trial';

const ALL = ['extra', 'hold', 'pay'];
const AWKWARD = 'a "quote", a \\, {% 1 + 1 %}, $states, \u00e9\u{1f680}\nand a second line';

export const stepScenarios: Scenario[] = [
  {
    title: 'a function that dies is tried again, with the same key, once its lease has ended',
    ...trial('steps', { quick: true }),
    script: { 'hurry quick': ['crash', 'ok'] },
    outcome: 'committed',
    effects: [...ALL, 'quick'],
  },
  {
    title: 'a handler that outlives its timeout twice is undone',
    ...trial('steps', { quick: true }),
    script: { 'hurry quick': ['hang'] },
    outcome: 'rolled-back',
    effects: [],
  },
  { title: 'a run commits, with a var that was a CDK token', ...trial('steps'), outcome: 'committed', effects: ALL },
  {
    title: 'awkward text stays text from input to output',
    ...trial('steps', { note: AWKWARD }),
    play: async (run) => assert.equal((await run.start()).json.output.note, AWKWARD),
    outcome: 'committed',
    effects: ALL,
  },
  {
    title: 'an input too large to ride from state to state is read from the ledger',
    ...trial('steps', { note: 'x'.repeat(50_000) }),
    outcome: 'committed',
    effects: ALL,
  },
  {
    title: 'a rejected step is not undone, and the earlier ones are, in reverse',
    ...trial('steps'),
    script: { 'make pay': ['Declined'] },
    outcome: 'rolled-back',
    effects: [],
    calls: ['make hold', 'look ready', 'make extra', 'make pay', 'unmake extra', 'unmake hold'],
  },
  {
    title: 'a passing error is retried',
    ...trial('steps'),
    script: { 'make pay': ['Busy', 'after:Busy', 'ok'] },
    outcome: 'committed',
    effects: ALL,
  },
  {
    title: 'a step whose replies are all lost is undone as unknown',
    ...trial('steps'),
    script: { 'make pay': ['after:Lost'] },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'an injected fault works on a stack that allows faults',
    ...trial('steps'),
    play: (run) => run.start('--fail', 'pay@after'),
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'an injected fault is refused by a stack that does not',
    ...trial('blocks'),
    isDeployedOnly: true,
    play: async (run) => {
      assert.equal((await run.start('--fail', 'last')).exitCode, 2);
      assert.deepEqual(run.world.calls, []);
      await run.start();
    },
    outcome: 'committed',
    effects: ['courier', 'inner', 'last'],
  },
  {
    title: 'a failed check undoes its own step',
    ...trial('steps'),
    script: { 'make pay': [() => ({ wrong: true })] },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a read-only step polls until its condition holds',
    ...trial('steps'),
    script: { 'look ready': [() => ({ pending: true }), () => ({ pending: true }), 'ok'] },
    outcome: 'committed',
    effects: ALL,
  },
  {
    title: 'a step that is not critical is cleared and skipped',
    ...trial('steps'),
    script: { 'make extra': ['after:Lost'] },
    outcome: 'committed',
    effects: ['hold', 'pay'],
  },
  {
    title: 'an undo that keeps failing needs attention, and resume finishes it',
    ...trial('steps'),
    script: { 'make pay': ['Declined'], 'unmake extra': ['Down', 'Down', 'Down', 'ok'] },
    play: async (run) => {
      assert.equal((await run.start()).json.outcome, 'needs-attention');
      assert.deepEqual(run.world.effects, ['extra', 'hold']);
      await run.do('resume');
    },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a leftover that a person has undone is not undone again',
    ...trial('steps'),
    script: { 'make pay': ['Declined'], 'unmake extra': ['Down'] },
    play: async (run) => {
      await run.start();
      const { json } = await run.do('resolve', 'extra', '--as', 'undone', '--reason', 'By hand');
      if (json.outcome === 'needs-attention') await run.do('resume');
    },
    outcome: 'rolled-back',
    effects: ['extra'],
  },
  {
    title: 'a committed run is undone by the recovery machine',
    ...trial('steps'),
    play: async (run) => {
      await run.start();
      await run.do('undo', '--reason', 'Wrong customer');
    },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a second start runs nothing, other input under the key is refused, and so is invalid input',
    ...trial('steps'),
    play: async (run) => {
      await run.start();
      assert.equal((await run.start()).json.duplicate, true);
      assert.equal((await run.startWith({ id: run.id, note: 'other' })).json.error, 'Saga.KeyConflict');
      assert.equal((await run.startWith({ id: run.id, note: 5 })).json.error, 'Saga.InvalidInput');
    },
    outcome: 'committed',
    effects: ALL,
    calls: ['make hold', 'look ready', 'make extra', 'make pay'],
  },
  {
    title: 'a sensitive field reaches the handler, is masked in the audit log, and can be forgotten',
    ...trial('steps', { card: 'card-4242-4242' }),
    play: async (run) => {
      await run.start();
      assert.match(JSON.stringify(run.world.calls[0].input), /card-4242-4242/);
      assert.doesNotMatch(JSON.stringify(await run.facts()), /card-4242-4242/);
      assert.doesNotMatch(
        JSON.stringify(run.account.requests.filter(({ service }) => service === 'dynamodb')),
        /4242-4242/,
      );
      assert.equal((await run.do('forget', '--reason', 'Asked to')).exitCode, 0);
    },
    outcome: 'committed',
    effects: ALL,
  },
];
