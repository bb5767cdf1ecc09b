import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, test } from 'vitest';
import { Saga } from '../../lib';
import { changedFacts, withoutExpectedRemovals } from '../../lib/events/changed-facts';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { Partitions } from '../../lib/ledger/store';
import { runNamed } from '../../lib/runtime/core/key-runs';
import { undo } from '../../lib/runtime/operate/operations';
import { removeOldRuns } from '../../lib/runtime/operate/retention';
import { signalFor } from '../../lib/triggers/signal-trigger';
import { findRuns } from '../../lib/view/search';
import { LAST } from '../protocol/support';
import { OPERATOR, Trial } from '../support/trial';

const DAY = 86_400_000;

/** A table with an archive and a stream, each kept apart from what retention believes. */
class WatchedStore extends MemoryStore {
  archive = new Map();
  removals = [];
  isArchiving = true;
  before = async () => {};

  async putIfAbsent(partition, key, value) {
    await this.before(value.type);
    const won = await super.putIfAbsent(partition, key, value);
    if (won && this.isArchiving) this.archive.set(partition, new Map(this.archive.get(partition)).set(key, value));
    return won;
  }

  async delete(partition, key) {
    await this.before(`delete ${key}`);
    this.removals.push({ eventName: 'REMOVE', dynamodb: { Keys: { pk: { S: partition }, sk: { S: key } } } });
    return super.delete(partition, key);
  }
}

function kept() {
  const store = new WatchedStore();
  const trial = new Trial(
    `
sensitive: [card]
steps:
  - { id: a, do: make, undo: unmake }
  - { id: paid, signal: paid, timeout: 300d, when: "{% $input.waits %}" }
  - ${LAST}`,
    { store },
  );
  const { ports } = trial.deployment;
  const start = async (id, faults = {}, more = {}, $saga = {}) => {
    trial.faults = faults;
    const { data } = trial.deployment.start({ $saga, input: { id, card: '4111-1111', ...more } });
    await trial.deployment.settle();
    return data.error ?? data.status;
  };
  const prune = (afterMs) => {
    trial.clock.skipTo(trial.clock.now() + afterMs);
    const archived = async (partition) => store.archive.get(partition) ?? new Map();
    return removeOldRuns(ports, { keepMs: 30 * DAY, archived, hasTime: () => true });
  };
  const factsOf = async (id) => (await store.query(Partitions.facts(ports.scope, id))).map(({ key }) => key);
  const listed = async () => (await findRuns([ports], {})).runs.map(({ run }) => run).sort();
  return { trial, store, ports, start, prune, factsOf, listed };
}

test('only runs that are closed, old and archived go, each with its key, and no alarm is raised', async () => {
  const { trial, store, ports, start, prune, factsOf, listed } = kept();
  await start('committed');
  await start('declined', { 'look last': ['Declined'] });
  await start('stuck', { 'look last': ['Declined'], 'unmake a': ['Down'] });
  await start('waiting', {}, { waits: true });
  await start('undone lately');
  store.isArchiving = false;
  await start('unarchived');
  store.isArchiving = true;
  await prune(29 * DAY);
  await undo(await trial.find('undone lately'), OPERATOR);
  await start('young');

  expect(await prune(2 * DAY)).toEqual({ counts: { kept: 0, unarchived: 1, marked: 2, deleted: 0 }, errors: [] });
  await expect(runNamed(ports, 'committed')).rejects.toThrow(/was committed, and retention removed it/);
  expect((await prune(DAY / 24)).counts.deleted).toBe(2);
  expect(await listed()).toEqual(['stuck', 'unarchived', 'undone lately', 'waiting', 'young']);
  expect(await factsOf('committed')).toEqual(['removed']);
  expect(await store.query(Partitions.side(ports.scope, 'keys'))).toHaveLength(5);
  expect(changedFacts(await withoutExpectedRemovals({ Records: store.removals }, store), 0)).toEqual([]);
});

test("a fact of a run that is not marked, and the mark itself, still raise the alarm when they're deleted", async () => {
  const { store, ports, start, prune } = kept();
  await start('old');
  await prune(31 * DAY);
  await start('new');
  store.removals = [];
  await store.delete(Partitions.facts(ports.scope, 'new'), 'opening');
  await store.delete(Partitions.facts(ports.scope, 'old'), 'removed');
  expect(changedFacts(await withoutExpectedRemovals({ Records: store.removals }, store), 0)).toHaveLength(2);
});

test('a removed key does not run twice, and one that was rolled back runs again under new keys', async () => {
  const { trial, start, prune } = kept();
  await start('committed');
  await start('declined', { 'look last': ['Declined'] });
  await prune(31 * DAY);
  await prune(DAY);
  expect(await start('committed', {}, {}, { again: true })).toBe('Saga.Removed');
  expect(await start('declined', {}, {}, { again: true })).toBe('SUCCEEDED');
  expect(new Set(trial.log.filter(({ call }) => call === 'make a').map(({ key }) => key)).size).toBe(3);
});

test('a signaller is told that a run was removed, and not how it ended', async () => {
  const { ports, start, prune, factsOf } = kept();
  await start('r1');
  await prune(31 * DAY);
  await prune(DAY);
  expect(await signalFor(ports, { run: 'r1', name: 'paid' })).toEqual({
    error: 'Saga.UnknownRun',
    message: 'Retention has removed run "r1", so the signal was not kept. Do not send it again.',
  });
  expect(await factsOf('r1')).toEqual(['removed']);
});

test('an execution that is redriven after its run was removed does nothing', async () => {
  const { trial, start, prune, factsOf } = kept();
  await start('r1', { 'make a': [(land) => land(trial.deployment.executions[0].stop())] });
  await prune(31 * DAY);
  await prune(DAY);
  trial.faults = {};
  trial.deployment.executions[0].redrive();
  await trial.deployment.settle();
  expect({ live: trial.effects, facts: await factsOf('r1') }).toEqual({ live: [], facts: ['removed'] });
});

test('a run stays while a callback that it gave up on could still be answered', async () => {
  const trial = new Trial(`
actions: { make: { callback: { timeout: 1h } } }
steps: [{ id: a, do: make, undo: unmake, retry: { attempts: 1 } }]`);
  const markedAfter = async (ms) => {
    trial.clock.skipTo(trial.clock.now() + ms);
    await trial.deployment.settle();
    return (await removeOldRuns(trial.deployment.ports, { keepMs: DAY, hasTime: () => true })).counts.marked;
  };
  await trial.run();
  expect(await markedAfter(DAY), 'marked after a day').toBe(0);
  expect(await markedAfter(7 * DAY), 'marked a week later').toBe(0);
  expect(await markedAfter(30 * DAY), 'marked a month after that').toBe(1);
});

test('an undo that gets in first keeps its run, and one that comes second is refused', async () => {
  const { trial, store, start, prune } = kept();
  await start('first');
  await start('second');
  const [first, second] = [await trial.find('first'), await trial.find('second')];
  let refusal = '';
  store.before = async (type) => {
    if (type === 'removal') await undo(first, OPERATOR);
    if (type === 'removed') refusal = await undo(second, OPERATOR).catch(({ message }) => message);
  };
  expect((await prune(31 * DAY)).counts).toMatchObject({ kept: 1, marked: 1 });
  await trial.deployment.settle();
  expect({ refusal, live: trial.effects }).toEqual({ refusal: expect.stringMatching(/being removed/), live: ['a'] });
});

test.each(['removed', 'delete round/00001/closing'])('a removal that dies at "%s" is finished later', async (place) => {
  const { store, start, prune, factsOf, listed } = kept();
  await start('r1');
  store.before = async (type) => (type === place ? Promise.reject(new Error('Died')) : undefined);
  expect([...(await prune(31 * DAY)).errors, ...(await prune(DAY)).errors]).toContain('r1: Died');
  store.before = async () => {};
  await prune(DAY);
  await prune(DAY);
  expect({ facts: await factsOf('r1'), listed: await listed() }).toEqual({ facts: ['removed'], listed: [] });
});

test('one role can delete facts with retention, none without, and cdk-nag finds nothing', () => {
  const deleters = (props) => {
    const stack = new Stack(new App(), 'Shop');
    const steps = [{ id: 'a', do: 'make', undo: 'unmake' }];
    new Saga(stack, 'S', {
      spec: { saga: 'trial', handlers: join(__dirname, '../support/handlers.mjs'), steps },
      ...props,
    });
    const policies = Object.entries(Template.fromStack(stack).findResources('AWS::IAM::Policy'));
    expect(new AwsSolutionsChecks().validateScope(stack.node.root).violations).toEqual([]);
    const deletesFacts = (statement) => /DeleteItem.*facts#/.test(JSON.stringify(statement));
    return policies.flatMap(([id, { Properties }]) =>
      Properties.PolicyDocument.Statement.some(deletesFacts) ? id : [],
    );
  };
  expect(deleters({ archive: true })).toEqual([]);
  expect(deleters({ archive: true, retention: Duration.days(30) })).toEqual([
    expect.stringMatching(/^SRetentionRemover/),
  ]);
  expect(() => deleters({ retention: Duration.hours(1) })).toThrow(/a day or more/);
});
