import { afterEach, expect, test, vi } from 'vitest';
import { failureOf } from '../../lib/runtime/core/failures';
import { HARD_SAGAS } from './hard-sagas';
import { linesOf, simulated } from './sagas';

const { planted, withBugs } = await vi.hoisted(() => import('./planting.js'));

vi.mock('../../lib/compile/lower', withBugs(['lower']));
vi.mock('../../lib/compile/retries', withBugs(['waitRetrier']));
vi.mock('../../lib/contract/data/mask', withBugs(['mask']));
vi.mock('../../lib/contract/data/person', withBugs(['personOf']));
vi.mock('../../lib/contract/manifest/changes', withBugs(['undoObstacle']));
vi.mock('../../lib/contract/manifest/lookup', withBugs(['undoHonoursKeys']));
vi.mock('../../lib/contract/manifest/vars', withBugs(['varsAt']));
vi.mock('../../lib/runtime/attempts/results', withBugs(['resultOfError']));
vi.mock('../../lib/runtime/forward/causes', withBugs(['failureBehind']));
vi.mock('../../lib/runtime/forward/step-failure', withBugs(['handleFailure']));
vi.mock('../../lib/runtime/protocol/clearing', withBugs(['clearingOf']));
vi.mock('../../lib/runtime/protocol/effects', withBugs(['quietAtMs']));
vi.mock('../../lib/runtime/protocol/pivot', withBugs(['pivotAmong', 'isCrossing']));
vi.mock('../../lib/runtime/protocol/step-standing', withBugs(['stepStandings']));
vi.mock('../../lib/runtime/protocol/undos', withBugs(['nextUndoMove']));
vi.mock('../../lib/runtime/rollback/naming', withBugs(['gapIn']));
vi.mock('../../lib/targets/bytes', withBugs(['parseBytes']));
vi.mock('../../lib/targets/http-request', withBugs(['httpRequest']));

afterEach(() => planted.clear());

const changingCovered =
  (change) =>
  (real, ...args) =>
    real(...args).map((each) => (each.coveredBy ? { ...each, ...change(each) } : each));

const BUGS = [
  {
    bug: 'an undo does not wait until its step is quiet',
    saga: 'a late request',
    message: /^G1 .* the effect of a is live/,
    quietAtMs: () => 0,
  },
  {
    bug: 'a missed heartbeat is taken for quiet',
    saga: 'a silent worker',
    message: /^G1 .* the effect of a is live/,
    quietAtMs: (real, attempts, settleMs) =>
      real(
        attempts.filter(({ end }) => end?.error !== 'Saga.HeartbeatMissed'),
        settleMs,
      ),
  },
  {
    bug: 'a conflict after a lost reply is taken for a refusal',
    saga: 'a key in use',
    message: /^G2 a failed on a conflict/,
    resultOfError: (real, call, thrown, _earlier, nowMs) => real(call, thrown, [], nowMs),
  },
  {
    bug: "one included file reads another's var",
    saga: 'included files',
    message: /^G6 The gate of wire was waived/,
    varsAt: (real, manifest, _step, vars) => real(manifest, { child: 'first' }, vars),
  },
  {
    bug: "one included file's group overwrites another's",
    saga: 'included files',
    message: /^G6 The gate of wire asked other people/,
    lower(real, ...args) {
      const draft = real(...args);
      const groups = Object.keys(draft.approvers).map((group) => [group, ['interns@example.com']]);
      return { ...draft, approvers: Object.fromEntries(groups) };
    },
  },
  {
    bug: 'an undo is judged against the target that the run opened with',
    saga: 'a deploy that is reverted',
    message: /^G1 .* the effect of a is live/,
    undoObstacle: (real, opened, deployed, action, undo) => real(opened, deployed, action, undo),
  },
  {
    bug: 'a superseder covers although it failed its check',
    saga: 'a superseder with a check',
    message: /^G1 .* the effect of a is live/,
    stepStandings: (real, manifest, ...rest) =>
      real({ ...manifest, steps: manifest.steps.map((step) => ({ ...step, check: undefined })) }, ...rest),
  },
  {
    bug: 'a superseder is cleared, and takes an earlier step with it',
    saga: 'a superseder that can be skipped',
    message: /^G1 The run committed with a, which has 0 live effects/,
    clearingOf: (real, ...args) => ({ ...real(...args), obstacle: undefined }),
  },
  {
    bug: 'a covered step loses its residue',
    saga: 'a covered residue',
    message: /^G1 .* the residue of a stays/,
    stepStandings: changingCovered(({ step }) => ({ step: { ...step, residue: undefined } })),
  },
  {
    bug: 'a covered step keeps its output after it is undone',
    saga: 'a covered output',
    message: /^G1 use was given the output of a/,
    stepStandings: changingCovered(() => ({ isCleared: false })),
  },
  {
    bug: "a later round makes an undo's input anew, under its old key",
    saga: 'a random value in an undo',
    message: /^G4 One key went with two inputs/,
    nextUndoMove(real, manifest, step, call, state, round) {
      const move = real(manifest, step, call, state, round);
      const isOfEarlierRound = move.repeats && move.repeats.begin.round !== round;
      return isOfEarlierRound ? { ...move, repeats: undefined, pass: move.pass - 1 } : move;
    },
  },
  {
    bug: 'a tolerated error counts although the request could not name the effect',
    saga: 'an undo by an id alone',
    message: /^G1 .* the effect of a is live/,
    gapIn: async () => undefined,
  },
  {
    bug: 'a long id in an answer is rounded',
    saga: 'a 64-bit id',
    message: /^undo The request of cancel does not name the effect/,
    parseBytes: (_real, bytes) => JSON.parse(String(bytes)),
  },
  {
    bug: 'a DELETE drops its body',
    saga: 'a DELETE with fields',
    message: /^undo The request of cancel does not name the effect/,
    async httpRequest(real, target, ...rest) {
      const request = await real(target, ...rest);
      return target.method === 'DELETE' ? { ...request, body: undefined } : request;
    },
  },
  {
    bug: 'a mitigation that ignores keys is retried',
    saga: 'a mitigation without keys',
    message: /^G4 send ignores keys, and was sent again/,
    undoHonoursKeys: () => true,
  },
  {
    bug: 'a pivot that was refused still blocks a cancel',
    saga: 'a pivot that is refused',
    message: /^G5 A cancel was refused/,
    isCrossing: (_real, _manifest, state) => state.rounds[0].forward !== undefined,
  },
  {
    bug: "a pivot's fallback is no pivot",
    saga: "a pivot's fallback",
    message: /^G3 A rollback began after other/,
    pivotAmong: (real, manifest, steps) =>
      real(
        manifest,
        steps.filter(({ step }) => step.pivot),
      ),
  },
  {
    bug: 'a wait that outlasts the machine becomes the cause',
    saga: 'a long Retry-After',
    message: /^G5 a failed with Saga.Wait/,
    waitRetrier: (real, ...args) => ({ ...real(...args), MaxAttempts: 8 }),
    failureBehind: async (_real, run, caught) => failureOf(run.manifest, caught),
  },
  {
    bug: 'an enclosing block goes on after an escalation has expired',
    saga: 'an escalation in a block that can be skipped',
    message: /^G5 The run committed after the escalation of a had expired/,
    handleFailure(real, ports, event) {
      const putIfAbsent = async (partition, key, fact) =>
        fact.type === 'verdict' || ports.store.putIfAbsent(partition, key, fact);
      return real({ ...ports, store: Object.assign(Object.create(ports.store), { putIfAbsent }) }, event);
    },
  },
  {
    bug: "an object's keys are not masked",
    saga: 'a sensitive key',
    message: /^masked /,
    mask: (real, value, ...rest) => (value?.['4111-1111'] ? value : real(value, ...rest)),
  },
  {
    bug: 'two spellings of one person make a quorum',
    saga: 'a quorum',
    message: /^G6 ship ran without a recorded approval/,
    personOf: (_real, name) => name,
  },
];

test.each(BUGS)('exploring finds that $bug', async ({ bug: _bug, saga, message, ...functions }) => {
  for (const [name, replacement] of Object.entries(functions)) planted.set(name, replacement);
  const { violations } = await simulated(HARD_SAGAS[saga], { bail: true, budget: 2000 });
  const lines = linesOf({ violations });
  expect(lines).toContainEqual(expect.stringMatching(message));

  // Without the bug, the same scenario ends well.
  planted.clear();
  const { scenario } = violations[lines.findIndex((line) => message.test(line))];
  expect(linesOf(await simulated(HARD_SAGAS[saga], { replay: scenario }))).toEqual([]);
});
