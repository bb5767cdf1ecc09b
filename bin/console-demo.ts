import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { main } from '../lib/cli/main';
import { Output } from '../lib/cli/output';
import type { JsonObject } from '../lib/contract/data/json';
import { reviewFile } from '../lib/review';

const DAY_MS = 86_400_000;
const ROOT = join(__dirname, '..');
const STATE = relative('.', join(ROOT, '.saga', 'demo'));
/** Copies, so that acknowledging a finding leaves the examples as they are. */
const SAGAS = join(STATE, 'examples');
const FARE = join(SAGAS, 'trip', 'fare.yaml');
const DRAFT = join(SAGAS, 'trip', 'fare-draft.yaml');
const FARE_SCRIPT = join(SAGAS, 'trip', 'fare-replies.json');

/** A saga with a planner, which none of the examples needs. */
const FARE_SAGA = `saga: fare
handlers: ./handlers.ts
key: "{% $input.tripId %}"
risk: high
sensitive: [cardToken]
approvers: { bookings: [bookings@example.com] }
escalation: { to: bookings }
planner: { model: scripted-replies }
steps:
  - { id: flight, do: reserveFlight, undo: cancelFlight, rejects: [SoldOut] }
  - { id: pay, do: charge, undo: refund, rejects: [CardDeclined] }
`;

/** The saga's file, what is laid over its input.json, and flags of `saga run`. */
type Example = readonly [file: string, input: JsonObject, ...flags: string[]];

const example = (name: string): string => join(SAGAS, name, 'saga.yaml');
const CONVERSATION = join(SAGAS, 'support-agent', 'conversation.yaml');

const EXAMPLES: readonly Example[] = [
  [example('order'), { orderId: 'order-1040' }, '--approve=all', '--fail=ship@after=CarrierTimeout'],
  [example('order'), { orderId: 'order-1041' }, '--approve=ship'],
  [example('trip'), { tripId: 'trip-310' }, '--fail=hotel=SoldOut'],
  [example('order'), { orderId: 'order-1042', cardToken: 'tok_declined' }],
  [example('trip'), { tripId: 'trip-311', car: false }, '--fail=pay@after=GatewayTimeout'],
  [
    example('order'),
    { orderId: 'order-1043' },
    '--fail=capture@after=GatewayTimeout',
    '--fail=authorise:undo=Unavailable',
  ],
  [example('support-agent'), {}, `--script=${CONVERSATION}`],
  [FARE, { tripId: 'fare-52' }, '--fail=pay@after=GatewayTimeout', `--script=${FARE_SCRIPT}`],
  [example('payout'), { payoutId: 'payout-87', cents: 18_500 }, '--fail=book=LedgerLocked'],
  [example('payout'), { payoutId: 'payout-88' }],
  [example('order'), { orderId: 'order-1044' }],
];

function planFor(undos: readonly (readonly [step: string, action: string, undo: string])[]): JsonObject {
  const steps = undos.map(([step, action, undo]) => ({
    step_id: step,
    original_action: action,
    compensation_action: undo,
    compensation_type: 'automatic',
    is_reversible: true,
    compensation_actions: [{ tool_name: undo, payload: {} }],
  }));
  return {
    rollback_plan: {
      workflow_id: 'fare-52',
      failed_step_id: 'pay',
      compensation_steps: steps,
      execution_order: undos.map(([step]) => step),
      rollback_ordering_constraint: 'strict_reverse',
      final_state_assertions: ['The card is not charged', 'The seat is free again'],
    },
  };
}

/** A missing undo that is mended and comes back, reviewed as if over a week. Drafts are not simulated, so this is quick. */
async function reviewDrafts(): Promise<void> {
  const draft = FARE_SAGA.replace('saga: fare', 'saga: fare-draft');
  const edits = [
    [' undo: cancelFlight,', ''],
    ['undo: refund', 'undo: refnud'],
    [' undo: refund,', ''],
  ] as const;
  for (const [index, [from, to]] of edits.entries()) {
    writeFileSync(DRAFT, draft.replace(from, to));
    await reviewFile(DRAFT, { state: STATE, nowMs: Date.now() - (edits.length - index) * 2 * DAY_MS });
  }
}

/** With a blocker to acknowledge, and a scripted plan that needs one repair. */
function writeFare(): void {
  writeFileSync(FARE, FARE_SAGA.replace('undo: cancelFlight', 'undo: { do: cancelFlight, with: "{% $output %}" }'));
  const flight = ['flight', 'reserveFlight', 'cancelFlight'] as const;
  const plans = [planFor([flight]), planFor([['pay', 'charge', 'refund'], flight])];
  writeFileSync(FARE_SCRIPT, JSON.stringify({ plan: plans }));
}

async function start([file, given, ...flags]: Example): Promise<void> {
  const input = JSON.stringify({ ...JSON.parse(readFileSync(join(file, '..', 'input.json'), 'utf8')), ...given });
  const said: string[] = [];
  const keep = { write: (text: string) => said.push(text) > 0, isTTY: false };
  const args = ['run', file, '--input', input, '--state', STATE, '--requested-by', 'shop@example.com', ...flags];
  if ((await main(args, new Output(false, keep, keep))) > 1) throw new Error(said.join(''));
}

async function demo(): Promise<number> {
  console.error(
    `Starting ${EXAMPLES.length} example runs in ${STATE}, with faults put in and a model's replies scripted.`,
  );
  rmSync(STATE, { recursive: true, force: true });
  cpSync(join(ROOT, 'sagas'), SAGAS, { recursive: true, filter: (path) => !path.endsWith('.test.ts') });
  writeFare();
  await reviewDrafts();
  for (const each of EXAMPLES) await start(each);
  const files = readdirSync(SAGAS).map(example).filter(existsSync);
  return main([
    'console',
    DRAFT,
    FARE,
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
