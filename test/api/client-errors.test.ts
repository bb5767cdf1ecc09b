import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FactKeys } from '../../lib/ledger/fact-keys';
import { Partitions } from '../../lib/ledger/store';
import { localScope } from '../../lib/local/deployment';
import { FileStore } from '../../lib/local/file-store';
import { Errors, SagaClient } from '../../lib/runtime';
import { project } from '../support/cli';

const GATED = `input: { type: object, required: [id] }
approvers: { ops: [ops@example.com] }
steps: [{ id: a, do: make, undo: unmake, approval: { by: ops } }]`;
const ADDRESS = { scope: 'Shop/trial', table: 'ledger', stateMachine: 'main', recoveryMachine: 'recovery' };

function local(yaml = GATED) {
  const made = project(yaml);
  const state = join(dirname(made.file), 'state');
  return { ...made, state, client: new SagaClient({ local: { file: made.file, state } }) };
}

/** A client whose signaller and caller both give this answer. */
function answered(payload, FunctionError = undefined) {
  const lambda = { send: async () => ({ FunctionError, Payload: Buffer.from(JSON.stringify(payload)) }) };
  return new SagaClient({ address: { ...ADDRESS, signaller: 'signaller', caller: 'caller' }, lambda });
}

const throwsNamed = (promise, name) => expect(promise).rejects.toMatchObject({ name });

describe('a client throws by a name in Errors', () => {
  test('when a start or an act does not fit the run', async () => {
    const { client } = local();
    await throwsNamed(client.start({}), Errors.invalidInput);
    await throwsNamed(client.get('r1'), Errors.unknownRun);
    await client.start({ id: 'r1' });
    await throwsNamed(client.start({ id: 'r1', more: 1 }), Errors.keyConflict);
    await throwsNamed(client.wait('r1', { until: 'closed', timeoutMs: 1 }), Errors.waitTimeout);
    await throwsNamed(client.undo('r1'), Errors.refused);
    await throwsNamed(client.actOnAll('cancel', {}, { confirm: 'made-up', reason: 'A test' }), Errors.refused);
    await throwsNamed(client.agent('r2').status(), Errors.unknownRun);
    await client.decide('r1', 'a', 'approve', { by: 'ops@example.com' });
    await throwsNamed(client.decide('r1', 'a', 'reject', { by: 'late@example.com' }), Errors.alreadyDecided);
  });

  test('when it is called wrongly', async () => {
    const { client } = local();
    await throwsNamed(client.list({ limit: 0 }), Errors.usage);
    await throwsNamed(client.complete('no job'), Errors.unknownJob);
    for (const address of ['', 'arn:aws:states:us-east-1:123456789012:stateMachine:Trip', 'null'])
      expect(() => new SagaClient({ address }), address).toThrow(expect.objectContaining({ name: Errors.usage }));
  });

  test('when a local saga cannot run', async () => {
    await throwsNamed(new SagaClient({ local: { file: join(__dirname, 'gone.yaml') } }).list(), Errors.unreadableFile);
    await throwsNamed(local('steps: []').client.list(), Errors.invalidSpec);
    const remote = local('actions: { look: { lambda: looker } }\nsteps: [{ id: a, do: look, readOnly: true }]');
    await throwsNamed(remote.client.start({ id: 'r1' }), Errors.unreachableTarget);
    const broken = local();
    broken.write('handlers.mjs', 'export const make = () => {}, unmake = make;\nthrow new Error("No settings.");');
    await throwsNamed(broken.client.start({ id: 'r1' }), Errors.unusableHandler);
  });

  test('when a later release wrote the ledger', async () => {
    const { client, state } = local();
    const later = { type: 'opening', format: 99 };
    await new FileStore(state).putIfAbsent(Partitions.facts(localScope('trial'), 'r1'), FactKeys.opening, later);
    await throwsNamed(client.get('r1'), Errors.newerFormat);
  });

  test("when one of the saga's functions breaks off, or refuses", async () => {
    const broken = answered({ errorMessage: 'Task timed out.' }, 'Unhandled');
    await throwsNamed(broken.signal('r1', 'paid'), Errors.unavailable);
    await throwsNamed(broken.agent('r1').call('make'), Errors.unavailable);
    await throwsNamed(answered({ error: 'Saga.Refused', message: 'No.' }).agent('r1').rollback(), Errors.refused);
  });
});

test('no code of the client spells out the name of an error that it throws', () => {
  const files = ['client', 'mcp', 'runtime/operate', 'agent/outside'].flatMap((folder) =>
    readdirSync(join(__dirname, '../../lib', folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name)),
  );
  expect(files.filter((file) => /new SagaError\(\s*['"`]/.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test('the deprecated ports of a client on a stack still reach its saga', () => {
  expect(new SagaClient({ address: ADDRESS }).ports).toMatchObject({ scope: ADDRESS.scope, store: expect.anything() });
});
