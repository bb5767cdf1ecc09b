import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { announceFacts } from '../../lib/events/announce';
import { forwardFacts } from '../../lib/events/forward-facts';
import { Partitions } from '../../lib/ledger/store';
import { cancel, resume, undo } from '../../lib/runtime/operate/operations';
import { signal } from '../../lib/runtime/operate/signals';
import { reportAttempt } from '../../lib/runtime/protocol/transitions/attempts';
import { testSaga } from '../../lib/testing';
import { MaskedRun } from '../../lib/view/masked-run';
import { GATED, THREE } from '../support/sagas';
import { OPERATOR, Trial } from '../support/trial';
import { serve } from '../targets/loopback';
import { mocked } from './deployed';

const TAKEN = [200, { FailedEntryCount: 0, Entries: [{ EventId: 'e' }] }];
const THROTTLED = [200, { FailedEntryCount: 1, Entries: [{ ErrorCode: 'ThrottlingException' }] }];
const record = (pk, sk, eventName = 'INSERT') => ({ eventName, dynamodb: { Keys: { pk: { S: pk }, sk: { S: sk } } } });

/** What `forwardFacts` puts in each queue. */
async function forwarded(queues, records, isFailing = (_url) => false) {
  const [sqs, sent] = [new SQSClient({}), {}];
  mocked(sqs)
    .on(SendMessageBatchCommand)
    .callsFake(({ QueueUrl, Entries }) => {
      if (isFailing(QueueUrl) || Entries.length > 10) return { Failed: [{ Id: '0', Code: 'InternalError' }] };
      sent[QueueUrl] = [...(sent[QueueUrl] ?? []), ...Entries.map(({ MessageBody }) => MessageBody)];
      return {};
    });
  return { sent, error: await forwardFacts(sqs, queues, records).catch((error) => error.message) };
}

/** Takes every fact of the run through the stream's reader and the announcer, to a bus on loopback. */
async function announced(trial, { bus = () => TAKEN, extra = [], id = 'r1' } = {}) {
  const { ports } = trial.deployment;
  const partition = Partitions.facts(ports.scope, id);
  const records = (await ports.store.query(partition)).map(({ key }) => record(partition, key));
  const { sent } = await forwarded({ [ports.scope]: 'queue' }, records);
  const entries = [];
  const server = await serve(({ body }, _, count) => {
    const answer = bus(count);
    if (answer === TAKEN) entries.push(...JSON.parse(body).Entries);
    return answer;
  });
  const { batchItemFailures } = await announceFacts(
    { ...ports, eventBus: 'bus', eventBridge: new EventBridgeClient({ endpoint: server.url }) },
    [...extra, ...(sent.queue ?? [])].map((body) => ({ body, messageId: body })),
  );
  const events = entries
    .map(({ Source, DetailType, Detail }) => ({
      source: Source,
      'detail-type': DetailType,
      detail: JSON.parse(Detail),
    }))
    .sort((a, b) => a.detail.round - b.detail.round || a.detail.at.localeCompare(b.detail.at));
  const types = events.map((event) => event['detail-type']).sort();
  return {
    events,
    types,
    details: events.map(({ detail }) => detail),
    again: batchItemFailures.map((each) => each.itemIdentifier),
  };
}

describe('a closing', () => {
  it('of a committed run is not followed by an event when an effect lands late, though people are told', async () => {
    const trial = new Trial(`
steps: [{ id: a, do: make, undo: unmake, retry: { attempts: 1 }, onError: [{ then: skip }] }]`);
    trial.faults = { 'make a': ['Lost'] };
    await trial.run();
    await trial.act(async (run) => {
      const [{ begin }] = (await run.ledger.readStep('a')).attempts;
      await reportAttempt(run, begin, { outcome: 'done', output: {} });
    });
    expect(trial.deployment.notices.at(-1).subject).toBe('trial: an effect landed late');
    expect((await announced(trial)).types).toEqual(['Saga Committed']);
  });

  it('is announced with its output, and its event is the same after a later round has overtaken it', async () => {
    const trial = new Trial(`output: { ref: "{% $steps.a.ref %}" }${THREE}`);
    await trial.run();
    const {
      events: [first],
    } = await announced(trial);
    expect(first).toMatchObject({
      source: 'cdk-saga',
      'detail-type': 'Saga Committed',
      detail: { saga: 'trial', run: 'r1', round: 1, outcome: 'committed', output: { ref: 'ref-a' }, failure: null },
    });
    await trial.act(undo);
    const { events } = await announced(trial);
    expect(events).toMatchObject([first, { 'detail-type': 'Saga Rolled Back', detail: { round: 2, output: null } }]);
    expect(events[1].detail.id).not.toBe(first.detail.id);
    expect(events).toEqual((await MaskedRun.read(await trial.find())).events());
  });

  it('with an effect still live is never announced as a rollback, until a later round has removed it', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined'], 'unmake a': ['Down'] };
    await trial.run();
    const stuck = { outcome: 'needs-attention', round: 1, failure: { error: 'Declined' }, leftovers: [{ path: 'a' }] };
    expect({ effects: trial.effects, ...(await announced(trial)) }).toMatchObject({ effects: ['a'], details: [stuck] });
    trial.faults = {};
    await trial.act(resume);
    expect({ effects: trial.effects, ...(await announced(trial)) }).toMatchObject({
      effects: [],
      details: [stuck, { outcome: 'rolled-back', round: 2, leftovers: [] }],
    });
  });

  it('of a key that is run again has the key, the number of its run and an id of its own', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined', 'ok'] };
    await trial.run();
    trial.quiet();
    const { data } = trial.deployment.start({ $saga: { again: true }, input: { id: 'r1' } });
    await trial.deployment.settle();
    const [[first], [second]] = [
      (await announced(trial)).details,
      (await announced(trial, { id: trial.deployment.runOf(data.id) })).details,
    ];
    expect({ first, second }).toMatchObject({
      first: { run: 'r1', runNumber: 1, outcome: 'rolled-back' },
      second: { run: 'r1', runNumber: 2, outcome: 'committed' },
    });
    expect(second.id).not.toBe(first.id);
  });

  it('leaves out an output that is too large for an event, and says so', async () => {
    const trial = new Trial(`output: "{% $input.pad %}"${THREE}`);
    await trial.run({ pad: '"'.repeat(100_000) });
    const {
      details: [detail],
    } = await announced(trial);
    expect(detail).toMatchObject({ outcome: 'committed', truncated: ['output'] });
    expect(detail).not.toHaveProperty('output');
  });

  it('lists as many leftovers as fit, and counts them all', async () => {
    const trial = new Trial(`
steps:
  - { id: each, forEach: "{% [1..80] %}", maxItems: 80, steps: [{ id: a, do: make, undo: unmake, residue: ${'r'.repeat(950)} }] }
  - { id: c, do: make, undo: unmake, rejects: [Declined] }`);
    trial.faults = { 'make c': ['Declined'] };
    await trial.run();
    const {
      details: [detail],
    } = await announced(trial);
    expect(detail).toMatchObject({ leftoverCount: 80, truncated: ['leftovers'] });
    expect(detail.leftovers.length).toBeGreaterThan(50);
    expect(JSON.stringify(detail.leftovers).length).toBeLessThanOrEqual(65_536);
  });
});

it('no event has a sensitive value, under any name or in a message', async () => {
  const trial = new Trial(`
sensitive: [card]
approvers: { ops: [ops@example.com] }
output: { copy: "{% $input.card %}" }
steps: [{ id: a, do: make, with: { number: "{% $input.card %}" }, undo: unmake, approval: { by: ops } }]`);
  trial.faults = { 'unmake a': [() => Promise.reject(new Error('No card 4111-1111'))] };
  await trial.run({ card: '4111-1111' }, [{ at: 'a', answer: 'approve' }]);
  await trial.act(undo);
  const { types, events } = await announced(trial);
  expect(types).toEqual(['Saga Committed', 'Saga Gate Opened', 'Saga Needs Attention']);
  expect(JSON.stringify(events)).not.toContain('4111-1111');
  expect(JSON.stringify(events)).toContain('No card [masked]');
});

describe('a gate', () => {
  const WAIVABLE = `
approvers: { ops: [ops@example.com] }
steps: [{ id: a, do: make, undo: unmake, approval: { by: ops, when: "{% $input.large %}" } }]`;
  const SIGNAL = 'steps: [{ id: paid, signal: paid, timeout: 1h }]';
  const send = (trial) => signal(trial.deployment.ports, 'r1', 'paid', null, OPERATOR);

  it('that waits is announced alike before and after its decision, and no closing with it', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    const { events } = await announced(trial);
    expect(events).toMatchObject([
      { 'detail-type': 'Saga Gate Opened', detail: { path: 'ship', kind: 'approval', group: 'ops' } },
    ]);
    await trial.act(cancel);
    expect((await announced(trial)).events).toContainEqual(events[0]);
  });

  it('that is waived is not announced, even by a reader that comes between its two writes', async () => {
    const trial = new Trial(WAIVABLE);
    const { store } = trial.deployment.ports;
    const write = store.putIfAbsent.bind(store);
    let between: unknown;
    store.putIfAbsent = async (partition, key, value) => {
      if (key.endsWith('/decision')) between = await announced(trial);
      return write(partition, key, value);
    };
    await trial.run({ large: false });
    expect(between).toMatchObject({ events: [], again: [expect.stringContaining('approval-0/gate')] });
    expect(await announced(trial)).toMatchObject({ types: ['Saga Committed'], again: [] });
  });

  it('whose people cannot be told is announced all the same, once nothing can waive it', async () => {
    const trial = new Trial(WAIVABLE, { notify: () => Promise.reject(new Error('No mail')) });
    await trial.run({ large: true });
    trial.clock.skipTo(trial.clock.now() + 61_000);
    expect(await announced(trial)).toMatchObject({ types: ['Saga Gate Opened'], again: [] });
  });

  it('for a signal is announced only if the signal had not come yet', async () => {
    const [early, late] = [new Trial(SIGNAL), new Trial(SIGNAL)];
    await send(early);
    await early.run();
    await late.run();
    await late.act(() => send(late));
    expect({ early: (await announced(early)).types, late: (await announced(late)).types }).toEqual({
      early: ['Saga Committed'],
      late: ['Saga Committed', 'Saga Gate Opened'],
    });
  });
});

describe('delivery', () => {
  async function committed() {
    const trial = new Trial(THREE);
    await trial.run();
    return trial;
  }

  it('tries again an entry that PutEvents did not take, and then leaves it to the queue', async () => {
    const trial = await committed();
    expect(await announced(trial, { bus: (count) => (count < 3 ? THROTTLED : TAKEN) })).toMatchObject({
      types: ['Saga Committed'],
      again: [],
    });
    expect(await announced(trial, { bus: () => THROTTLED })).toMatchObject({
      types: [],
      again: [expect.stringContaining('closing')],
    });
  });

  it('makes no event of a message that names no fact, and does not let it hold up the rest', async () => {
    const trial = await committed();
    const at = (scope, run, key) => JSON.stringify({ partition: Partitions.facts(scope, run), key });
    const { scope } = trial.deployment.ports;
    const extra = [
      '{',
      at(scope, 'r1', 'round/00002/closing'),
      at(scope, 'r2', 'opening'),
      at('Other/saga', 'r1', 'opening'),
    ];
    expect(await announced(trial, { extra })).toMatchObject({ types: ['Saga Committed'], again: extra });
  });

  it("gives each saga of a table its own new facts, and fails the batch if one's queue does", async () => {
    const closing = (scope, run, change) => record(Partitions.facts(scope, run), 'round/00001/closing', change);
    const records = [
      ...Array.from({ length: 25 }, (_, at) => closing('S/a', `r${at}`)),
      ...[closing('S/a', 'gone', 'REMOVE'), closing('S/ab', 'r'), closing('S/quiet', 'r')],
    ];
    const { sent, error } = await forwarded({ 'S/ab': 'ab', 'S/a': 'a' }, records, (url) => url === 'ab');
    expect({ taken: sent.a.length, queues: Object.keys(sent), error }).toEqual({
      taken: 25,
      queues: ['a'],
      error: 'ab did not take a fact to announce: InternalError',
    });
  });
});

it('testSaga lists the events of its run in order', async () => {
  const spec = { saga: 'trial', handlers: './handlers.mjs', ...parse(GATED) };
  const { events } = await testSaga(spec, {
    directory: `${__dirname}/../support`,
    stubs: true,
    approvals: { ship: 'reject' },
  });
  expect(events).toMatchObject([
    { 'detail-type': 'Saga Gate Opened', detail: { path: 'ship' } },
    { 'detail-type': 'Saga Rolled Back', detail: { failure: { error: 'Saga.Rejected' } } },
  ]);
});
