import { describe, expect, it } from 'vitest';
import { answerStack } from '../../lib/deploy/answer';
import { resume } from '../../lib/runtime/operate/operations';
import { reportAttempt } from '../../lib/runtime/protocol/transitions/attempts';
import { compiled, Trial } from '../support/trial';
import { serve } from '../targets/loopback';

const OPS = 'approvers: { ops: [ops@example.com] }\n';
const HOLD = '{ id: hold, do: make, undo: unmake }';
const SHIP = '{ id: ship, do: send, undo: refund, rejects: [Declined], approval: { by: ops } }';
const BEFORE = `${OPS}steps: [${HOLD}, ${SHIP}]`;
const WITHOUT_HOLD = `${OPS}steps: [${SHIP}]`;
const RETIRED = `actions: { make: { retired: true }, unmake: { retired: true } }\n${WITHOUT_HOLD}`;
const ADDRESS = { scope: 'local/trial', table: 'ledger', stateMachine: 'main', recoveryMachine: 'recovery' };

async function waiting(...ids) {
  const trial = new Trial(BEFORE);
  for (const id of ids) trial.start({ id });
  await trial.deployment.settle();
  return trial;
}

/** What CloudFormation is told of a deploy of `yaml` over the trial's runs. */
async function answerTo(
  trial,
  yaml,
  {
    type = 'Update',
    status = 'UPDATE_IN_PROGRESS',
    now = {},
    old = {},
    ports = {},
    sagas = [ADDRESS],
    replies = [200],
  } = {},
) {
  const bucket = await serve((_request, _response, count) => [replies[count - 1] ?? 200]);
  const { manifest } = compiled(yaml);
  const properties = { guards: 'updates', mode: 'fail', address: JSON.stringify(ADDRESS) };
  const logged = [];
  const event = {
    RequestType: type,
    ResponseURL: bucket.url,
    StackId: 'stack',
    RequestId: 'request',
    LogicalResourceId: 'Guard',
    ResourceProperties: { ...properties, manifest: manifest.hash, ...now },
    OldResourceProperties:
      type === 'Update' ? { ...properties, manifest: trial.saga.manifest.hash, ...old } : undefined,
  };
  const usual = {
    open: () => ({ next: manifest, portsOf: ({ scope }) => ({ ...trial.deployment.ports, scope }) }),
    stack: async () => ({ status, sagas }),
    log: (entry) => logged.push(entry.event),
    retryAfterMs: 0,
  };
  await answerStack(event, { ...usual, ...ports }, ports.withinMs ?? 60_000);
  const { body, headers } = bucket.requests.at(-1);
  return { ...JSON.parse(body), bytes: Buffer.byteLength(body), contentType: headers['content-type'], logged };
}

describe('the deploy guard', () => {
  it.each([
    [
      'an undo that is now only a step',
      `actions: { make: { retired: true } }\n${OPS}steps: [{ id: x, do: unmake, readOnly: true }, ${SHIP}]`,
      {},
      /no longer any undo/,
    ],
    [
      'a binding that names another function',
      BEFORE,
      { old: { reach: '{"unmake":["a"]}' }, now: { reach: '{"unmake":["b"]}' } },
      /another resource/,
    ],
  ])('refuses %s', async (_, yaml, options, reason) => {
    expect((await answerTo(await waiting('r1'), yaml, options)).Reason).toMatch(reason);
  });

  it('refuses to take away the model of an agent that a run has yet to reach', async () => {
    const asking = (model) =>
      `risk: low\n${OPS}steps: [${SHIP}, { id: help, agent: { model: ${model}, goal: Help, tools: [{ do: look, readOnly: true }] } }]`;
    const trial = new Trial(asking('old'));
    await trial.run();
    expect((await answerTo(trial, asking('new'))).Reason).toMatch(/step help: No agent may call old/);
  });

  it('refuses to lose a verification, which recovery can still call once it is retired', async () => {
    const trial = new Trial(`rollback: { verify: look }\n${BEFORE}`);
    trial.faults = new Proxy({}, { get: (_, call) => (call.startsWith('look') ? [() => true] : undefined) });
    await trial.run();
    expect((await answerTo(trial, BEFORE)).Reason).toMatch(/no longer any verification/);
    const retired = `actions: { look: { retired: true } }\n${BEFORE}`;
    expect((await answerTo(trial, retired)).Status).toBe('SUCCESS');
    trial.deployment.redeploy(compiled(retired));
    trial.deployment.executions[0].stop();
    expect((await trial.settle()).outcome).toBe('rolled-back');
  });

  it('refuses a deploy that removes a step under open runs, with their ids and the fix', async () => {
    const answer = await answerTo(await waiting('r1', 'r2'), WITHOUT_HOLD);
    expect(answer).toMatchObject({
      Status: 'FAILED',
      StackId: 'stack',
      RequestId: 'request',
      PhysicalResourceId: 'Guard',
      contentType: undefined,
    });
    expect(answer.Reason).toMatch(/"r1", "r2".*step hold.*retired: true.*deployGuard: 'warn'/);
  });

  it('refuses it too when it is the first deploy with a guard, or a run needs attention', async () => {
    const trial = new Trial(`steps: [${HOLD}, { id: b, do: send, undo: refund, rejects: [Declined] }]`);
    trial.faults = { 'send b': ['Declined'], 'unmake hold': ['Down'] };
    expect((await trial.run()).outcome).toBe('needs-attention');
    expect((await answerTo(trial, WITHOUT_HOLD, { type: 'Create' })).Status).toBe('FAILED');
  });

  it('refuses to delete the stack under an effect that landed after its run was rolled back', async () => {
    const trial = new Trial(`steps: [${HOLD}]`);
    trial.faults = { 'make hold': Array(10).fill('Down') };
    expect((await trial.run()).outcome).toBe('rolled-back');
    const run = await trial.find();
    const { attempts } = await run.ledger.readStep('hold');
    await reportAttempt(run, attempts[0].begin, { outcome: 'done', output: {} });
    const deletion = { type: 'Delete', status: 'DELETE_IN_PROGRESS', now: { guards: 'deletion' } };
    expect((await answerTo(trial, BEFORE, deletion)).Status).toBe('FAILED');
    await trial.settle();
    expect((await answerTo(trial, BEFORE, deletion)).Status).toBe('SUCCESS');
  });

  it('refuses another name for the saga, under which its runs would not be found', async () => {
    const now = { address: JSON.stringify({ ...ADDRESS, scope: 'local/other' }) };
    expect((await answerTo(await waiting('r1'), `saga: other\n${BEFORE}`, { now })).Reason).toMatch(
      /"r1".*scopes the ledger/,
    );
  });

  it('refuses another table, and a moved construct even where it only warns', async () => {
    const trial = await waiting();
    const table = { address: JSON.stringify({ ...ADDRESS, table: 'new' }) };
    const moved = { mode: 'warn', address: JSON.stringify({ ...ADDRESS, table: 'new', stateMachine: 'new' }) };
    expect(await answerTo(trial, BEFORE, { now: table })).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringContaining('replaces the ledger'),
    });
    expect(await answerTo(trial, BEFORE, { type: 'Create', now: moved })).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringContaining('former id'),
    });
  });

  it.each([
    ['the removed actions are retired', RETIRED, {}],
    ['it is a rollback', WITHOUT_HOLD, { status: 'UPDATE_ROLLBACK_IN_PROGRESS' }],
    ['the guard itself is taken out', WITHOUT_HOLD, { type: 'Delete', status: 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS' }],
  ])('lets it pass where %s', async (_, yaml, options) => {
    expect(await answerTo(await waiting('r1'), yaml, options)).toMatchObject({ Status: 'SUCCESS', logged: [] });
  });

  it('lets it pass once the runs have closed', async () => {
    const trial = await waiting('r1');
    await trial.settle([{ at: 'ship', answer: 'approve' }]);
    expect((await answerTo(trial, WITHOUT_HOLD)).Status).toBe('SUCCESS');
  });

  it('only logs it under "warn", and does not hold up the next deploy for it', async () => {
    const trial = await waiting('r1');
    expect(await answerTo(trial, WITHOUT_HOLD, { now: { mode: 'warn' } })).toMatchObject({
      Status: 'SUCCESS',
      logged: ['deploy-warned'],
    });
    trial.deployment.redeploy(compiled(WITHOUT_HOLD));
    await trial.run({ id: 'r2' });
    const old = { manifest: compiled(WITHOUT_HOLD).manifest.hash };
    expect(await answerTo(trial, `risk: medium\n${WITHOUT_HOLD}`, { old })).toMatchObject({
      Status: 'SUCCESS',
      Reason: expect.stringMatching(/^An earlier deploy endangered "r1". step hold/),
      logged: ['deploy-warned'],
    });
    expect(await answerTo(trial, `${OPS}steps: [{ id: other, do: look, readOnly: true }]`, { old })).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringMatching(/^It endangers "r1". step ship.*An earlier deploy endangered "r1". step hold/),
    });
  });

  it('lets "fail" be set again before the ledger has the manifest that went through under "warn"', async () => {
    const old = { mode: 'warn', manifest: compiled(WITHOUT_HOLD).manifest.hash };
    expect((await answerTo(await waiting('r1'), WITHOUT_HOLD, { old })).Status).toBe('SUCCESS');
  });

  it.each([
    ['DELETE_IN_PROGRESS', ['r1'], 'FAILED'],
    ['DELETE_IN_PROGRESS', [], 'SUCCESS'],
    ['ROLLBACK_IN_PROGRESS', ['r1'], 'SUCCESS'],
    ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', ['r1'], 'SUCCESS'],
  ])('answers a deletion in %s under the runs %j with %s', async (status, ids, expected) => {
    const options = { type: 'Delete', status, now: { guards: 'deletion' } };
    expect((await answerTo(await waiting(...ids), BEFORE, options)).Status).toBe(expected);
  });

  it('keeps its answer within what CloudFormation takes', async () => {
    const ids = Array.from({ length: 12 }, (_, index) => `${index}${'📦'.repeat(200)}`);
    const { Status, bytes } = await answerTo(await waiting(...ids), WITHOUT_HOLD);
    expect({ Status, fits: bytes <= 4096 }).toEqual({ Status: 'FAILED', fits: true });
  });
});

describe('a deploy guard in trouble', () => {
  const broken = () => {
    throw new Error('Access denied.');
  };
  const stalled = () => ({ portsOf: () => ({ store: { get: () => new Promise(() => {}) } }) });

  it.each([
    ['cannot read the ledger', { open: broken }, 'Access denied'],
    ['runs out of time', { open: stalled, withinMs: 20 }, 'ran out of time'],
  ])('refuses a deploy if it %s, and never a rollback', async (_, ports, cause) => {
    const trial = await waiting();
    expect(await answerTo(trial, BEFORE, { ports })).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringContaining(cause),
    });
    expect((await answerTo(trial, BEFORE, { ports, status: 'UPDATE_ROLLBACK_IN_PROGRESS' })).Status).toBe('SUCCESS');
  });

  it('lets an update pass if it cannot tell whether that is a rollback', async () => {
    const answer = await answerTo(await waiting('r1'), WITHOUT_HOLD, { ports: { stack: broken } });
    expect(answer).toMatchObject({ Status: 'SUCCESS', logged: ['deploy-unchecked'] });
  });

  it('sends its answer again', async () => {
    expect((await answerTo(await waiting(), BEFORE, { replies: [503, 200] })).Status).toBe('SUCCESS');
  });
});

describe('a retired action', () => {
  it('still runs for a run that was waiting ahead of it', async () => {
    const trial = new Trial(`${OPS}steps: [${SHIP}, ${HOLD}]`);
    await trial.run();
    trial.deployment.redeploy(compiled(RETIRED));
    const { outcome } = await trial.settle([{ at: 'ship', answer: 'approve' }]);
    expect({ outcome, effects: trial.effects }).toEqual({ outcome: 'committed', effects: ['hold', 'ship'] });
  });

  it('undoes its step from the recovery machine, which no longer has that step', async () => {
    const trial = new Trial(BEFORE);
    trial.faults = { 'send ship': ['Declined'], 'unmake hold': ['Down', 'Down', 'Down', 'ok'] };
    expect((await trial.run({}, [{ at: 'ship', answer: 'approve' }])).outcome).toBe('needs-attention');
    trial.deployment.redeploy(compiled(RETIRED));
    expect({ outcome: (await trial.act(resume)).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });
});
