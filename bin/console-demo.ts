import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { keepMail } from '../lib/approvals';
import { main } from '../lib/cli/main';
import { compileSaga } from '../lib/compile/compile';
import type { JsonObject } from '../lib/contract/json';
import { Workspace } from '../lib/local/workspace';
import { reviewFile } from '../lib/review';
import { parseFault } from '../lib/runtime/faults';

interface Example {
  readonly saga: string;
  /** Laid over the saga's input.json. */
  readonly input: JsonObject;
  readonly fail?: readonly string[];
  readonly approve?: readonly string[];
}

const DAY_MS = 86_400_000;
const ROOT = join(__dirname, '..');
const STATE = relative('.', join(ROOT, '.saga', 'demo'));
/** Copies, so that acknowledging a finding leaves the examples as they are. */
const SAGAS = join(STATE, 'examples');

const EXAMPLES: readonly Example[] = [
  { saga: 'order', input: { orderId: 'order-1041' }, approve: ['ship'] },
  { saga: 'order', input: { orderId: 'order-1040' }, approve: ['ship', 'plan'], fail: ['ship@after=CarrierTimeout'] },
  { saga: 'trip', input: { tripId: 'trip-310' }, fail: ['hotel=SoldOut'] },
  { saga: 'order', input: { orderId: 'order-1042', cardToken: 'tok_declined' } },
  { saga: 'payout', input: { payoutId: 'payout-86', cents: 42_000 } },
  { saga: 'trip', input: { tripId: 'trip-311', car: false }, fail: ['pay@after=GatewayTimeout'] },
  {
    saga: 'order',
    input: { orderId: 'order-1043' },
    fail: ['capture@after=GatewayTimeout', 'authorise:undo=ServiceUnavailable'],
  },
  { saga: 'order', input: { orderId: 'order-1044' }, approve: ['ship'], fail: ['ship@after=CarrierTimeout'] },
  { saga: 'payout', input: { payoutId: 'payout-87', cents: 18_500 }, fail: ['book=LedgerLocked'] },
  { saga: 'payout', input: { payoutId: 'payout-88' } },
  { saga: 'order', input: { orderId: 'order-1045' } },
];

async function start({ saga, input, fail = [], approve = [] }: Example): Promise<void> {
  const file = join(SAGAS, saga, 'saga.yaml');
  const workspace = new Workspace(STATE, {
    faults: fail.map(parseFault),
    answers: approve.map((at) => ({ at, answer: 'approve' })),
    notify: keepMail,
  });
  const usual = JSON.parse(readFileSync(join(SAGAS, saga, 'input.json'), 'utf8'));
  await workspace.start(file, compileSaga(file), {
    $saga: { requestedBy: 'shop@example.com' },
    input: { ...usual, ...input },
  });
}

/** A draft of the trip saga with a blocker that is mended and comes back, reviewed as if over a week. */
async function reviewDraft(): Promise<string> {
  const file = join(SAGAS, 'trip', 'draft.yaml');
  const sound = readFileSync(join(SAGAS, 'trip', 'saga.yaml'), 'utf8').replace('saga: trip', 'saga: trip-draft');
  const flawed = sound.replace('undo: refund', 'undo: { do: refund, with: "{% $output %}" }');
  const versions = [flawed, sound, flawed.replace(/^key: .*\n/m, '')];
  for (const [index, text] of versions.entries()) {
    writeFileSync(file, text);
    await reviewFile(file, { state: STATE, nowMs: Date.now() - (versions.length - index) * 2 * DAY_MS });
  }
  return file;
}

async function demo(): Promise<number> {
  rmSync(STATE, { recursive: true, force: true });
  cpSync(join(ROOT, 'sagas'), SAGAS, { recursive: true, filter: (path) => !path.endsWith('.test.ts') });
  console.error(`Starting ${EXAMPLES.length} example runs in ${STATE}, some with faults put in.`);
  for (const example of EXAMPLES) await start(example);
  const files = readdirSync(SAGAS)
    .map((name) => join(SAGAS, name, 'saga.yaml'))
    .filter((file) => existsSync(file));
  return main([
    'console',
    await reviewDraft(),
    ...files,
    '--state',
    STATE,
    '--by',
    'you@example.com',
    ...process.argv.slice(2),
  ]);
}

demo().then(
  (code) => {
    process.exitCode = code;
  },
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  },
);
