import { Endings } from '../contract/errors';
import { LONGEST_AGAIN_WAIT_MS } from '../contract/limits';
import { changesHands, stepOf, undoCalls } from '../contract/manifest/lookup';
import type { ActionStep, Call, Manifest } from '../contract/manifest/manifest';
import { type UndoUnit, undoUnits } from '../contract/manifest/undo-units';
import type { PlanRoute } from '../contract/routes';
import {
  catchAll,
  type Definition,
  ERROR_OUTPUT,
  expression,
  field,
  INPUT,
  quietState,
  RETRY_COUNT,
  routeIs,
  type State,
  stateName,
} from './asl';
import { handoverState, TO_TAKEOVER, takeoverStates, withoutTokens } from './express';
import { caughtAt, ForwardFlow } from './forward';
import { REFUSED_START, waitRetrier } from './retries';
import { controlTask, gateTask, plannerTask, settlingTask, undoTask } from './tasks';
import { casesOf, looksOf, type UndoCase, undoMap } from './undo-map';

/** The state in which an execution fails that opened no run. */
export const NO_RUN_STATE = 'Not started';

const PLAN = 'Plan rollback';
const QUIET = 'Wait for quiet';
const FIND = 'Find unknown steps';
const VERIFY = 'Verify rollback';
const CLOSE = 'Close';
const LEFT = 'Handed over';
const UNFINISHED = 'Leave to recovery';

/** A link of the undo chain, and the route by which the planner starts there. */
interface Link {
  readonly route: PlanRoute;
  readonly name: string;
  readonly state: State;
  /** Whether the chain goes on past its failure. A Map that should, does not fail. */
  readonly goesOn?: boolean;
}

/** Nothing says any more whether a retired action was an undo, a `find` or a verification, so it is ready as each. */
function retiredCases({ actions }: Manifest): Omit<UndoCase, 'name'>[] {
  return actions.flatMap(({ retired: call }) => (call ? [{ call, settleMs: call.timeoutMs }] : []));
}

/** From the planner state to the end. Both machines share it, and differ in their links. */
function rollbackStates(
  manifest: Manifest,
  request: 'caught' | 'request',
  links: readonly Link[],
  ending: State,
  handedOver?: State,
): Record<string, State> {
  const ofSteps = looksOf(manifest, manifest.steps);
  const looks = request === 'caught' ? ofSteps : byAction([...ofSteps, ...retiredCases(manifest)]);
  // A run that is being recovered may have a `find` that is no longer deployed.
  const mayLook = request === 'request' || looks.length > 0;
  const looked = expression(`$merge([$states.input.request.${request}, {'hasLooked': true}])`);
  const toClose = catchAll(CLOSE, INPUT);
  const unfinished = catchAll(UNFINISHED, ERROR_OUTPUT);
  const routes: Pick<Link, 'route' | 'name'>[] = [
    ...links,
    ...(links.length > 0 ? [{ route: 'quiet', name: QUIET } as const] : []),
    ...(mayLook ? [{ route: 'find', name: FIND } as const] : []),
    { route: 'ask', name: 'Approve plan' },
    { route: 'committed', name: 'Already committed' },
    { route: 'recover', name: UNFINISHED },
    ...(handedOver ? [{ route: 'handed-over', name: LEFT } as const] : []),
  ];
  const states: Record<string, State> = {
    [PLAN]: {
      ...plannerTask(manifest, { op: request === 'caught' ? 'plan' : 'recover', [request]: INPUT, canWait: true }),
      Catch: unfinished,
      Next: 'Start where',
    },
    'Start where': {
      Type: 'Choice',
      Choices: routes.map(({ route, name }) => ({ Condition: routeIs(route), Next: name })),
      Default: CLOSE,
    },
    ...(links.length > 0 && { [QUIET]: quietState('Start where') }),
    ...(mayLook && { [FIND]: { Type: 'Pass', Output: looked, Next: PLAN } }),
    ...(looks.length > 0 && {
      [FIND]: {
        ...undoMap(manifest, FIND, 'todo.find', { undos: [], looks }, field('concurrency')),
        Catch: catchAll(PLAN, looked),
        Output: looked,
        Next: PLAN,
      },
    }),
    'Approve plan': {
      ...gateTask({ op: 'approve-plan', of: field('of') }, manifest.escalation.timeoutMs),
      Catch: toClose,
      Output: field(`request.${request}`),
      Next: PLAN,
    },
  };
  for (const [index, { name, state, goesOn }] of links.entries()) {
    const Next = links[index + 1]?.name ?? CLOSE;
    states[name] = { ...state, Catch: goesOn ? catchAll(Next, INPUT) : toClose, Output: INPUT, Next };
  }
  return {
    ...states,
    [CLOSE]: {
      ...settlingTask(manifest, { op: 'close', of: field('of'), more: field('more') }),
      Catch: unfinished,
      Next: 'Report outcome',
    },
    'Report outcome': ending,
    'Already committed': { Type: 'Succeed', Output: field('result') },
    ...(handedOver && { [LEFT]: handedOver }),
    [UNFINISHED]: {
      Type: 'Fail',
      Error: Endings.recovering,
      Cause: 'This execution could not finish the rollback. The recovery machine goes on with it.',
    },
  };
}

/** One case for each action, patient enough for any call of it. */
function byAction(each: readonly Omit<UndoCase, 'name'>[], verb = ''): UndoCase[] {
  const cases = new Map<string, UndoCase>();
  for (const { call, settleMs } of each) {
    const other = cases.get(call.action);
    const longest = other && other.call.retry.attempts >= call.retry.attempts ? other.call : call;
    cases.set(call.action, {
      name: stateName(verb || 'with', call.action),
      call: longest,
      settleMs: Math.max(settleMs, other?.settleMs ?? 0),
    });
  }
  return [...cases.values()];
}

function verifyLinks(manifest: Manifest, retired: readonly Omit<UndoCase, 'name'>[] = []): Link[] {
  const undos = byAction(
    [...manifest.rollback.verify.map((call) => ({ call, settleMs: 0 })), ...retired],
    'Verify with',
  );
  return undos.length > 0
    ? [{ route: 'verify', name: VERIFY, state: undoMap(manifest, VERIFY, 'todo.verify', { undos, looks: [] }, 1) }]
    : [];
}

function unitLink(manifest: Manifest, { slot, id, single, steps }: UndoUnit): Link {
  const [first] = steps as [ActionStep];
  const name = stateName(single && first.effect.kind === 'irreversible' ? 'Mitigate' : 'Undo', id ?? 'in parallel');
  if (!single)
    return {
      route: slot,
      name,
      state: undoMap(manifest, name, `todo.${slot}`, casesOf(manifest, steps, ''), id ? 1 : field('concurrency')),
    };
  const state = undoTask(manifest, undoCalls(first)[0] as Call, first.settleMs, {
    op: 'undo',
    of: field('of'),
    task: field(`todo.${slot}`),
  });
  return { route: slot, name, state, goesOn: manifest.rollback.onUndoFailure === 'continue' };
}

/** The saga's own machine: forward states whose Catch leads through the planner to named undo states, in reverse. */
export function sagaMachine(manifest: Manifest, type: 'standard' | 'express' = 'standard'): Definition {
  const forward = new ForwardFlow(manifest, PLAN);
  const first = forward.sequence(manifest.root, 'Commit');
  const execution = {
    id: expression('$states.context.Execution.Id'),
    name: expression('$states.context.Execution.Name'),
    startTime: expression('$states.context.Execution.StartTime'),
  };
  const links = [...undoUnits(manifest).map((unit) => unitLink(manifest, unit)), ...verifyLinks(manifest)];
  const start = { manifest: manifest.hash, input: INPUT, execution };
  const isExpress = type === 'express';
  const takesOver = changesHands(manifest) && !isExpress;
  const entries = takesOver ? manifest.root.map((id) => forward.entryOf(stepOf(manifest, id))) : [];
  const refused = {
    ...REFUSED_START,
    ErrorEquals: [...REFUSED_START.ErrorEquals, ...(takesOver ? TO_TAKEOVER.ErrorEquals : [])],
  };
  const express = isExpress && { express: { retries: RETRY_COUNT } };
  const ending: State = { Type: 'Fail', Error: field('error'), Cause: field('cause') };
  return {
    Comment: `The saga ${manifest.saga}, compiled by cdk-saga`,
    QueryLanguage: 'JSONata',
    StartAt: 'Open',
    States: {
      Open: {
        ...controlTask({ op: 'open', ...start, ...express }, [refused, waitRetrier(LONGEST_AGAIN_WAIT_MS, 1)]),
        Catch: [...(takesOver ? [TO_TAKEOVER] : []), ...catchAll(NO_RUN_STATE, ERROR_OUTPUT)],
        Next: first,
      },
      ...(takesOver && takeoverStates(start, entries, NO_RUN_STATE)),
      ...forward.states,
      Commit: { ...controlTask({ op: 'commit', at: INPUT }), Catch: catchAll(PLAN, caughtAt(null)), End: true },
      ...rollbackStates(manifest, 'caught', links, ending, handoverState(manifest, isExpress)),
      [NO_RUN_STATE]: {
        Type: 'Fail',
        Error: expression("$states.input.Error ? $states.input.Error : 'States.TaskFailed'"),
        Cause: expression("$states.input.Cause ? $states.input.Cause : ''"),
      },
    },
  };
}

/** Absent unless the saga says `express`. */
export function expressMachine(manifest: Manifest): Definition | undefined {
  return manifest.express && withoutTokens(sagaMachine(manifest, 'express'));
}

/** The definitions that are deployed for a manifest. */
export function machinesOf(manifest: Manifest): { definition: Definition; recovery: Definition; express?: Definition } {
  return { definition: sagaMachine(manifest), recovery: recoveryMachine(manifest), express: expressMachine(manifest) };
}

/** Runs any round's plan as a loop. It goes by action, because the run may be older than the steps that are deployed. */
export function recoveryMachine(manifest: Manifest): Definition {
  const ofSteps = casesOf(manifest, manifest.steps, '');
  const retired = retiredCases(manifest);
  const [undos, looks] = [
    [...ofSteps.undos, ...retired],
    [...ofSteps.looks, ...retired],
  ];
  const cases = { undos: byAction(undos, 'Undo with'), looks: byAction(looks), hasOlderRuns: true };
  const undo: Link = {
    route: 'undo',
    name: 'Undo steps',
    state: undoMap(manifest, 'Undo steps', 'todo.undo', cases, field('concurrency')),
  };
  return {
    Comment: `Finishes rollbacks of the saga ${manifest.saga}, compiled by cdk-saga`,
    QueryLanguage: 'JSONata',
    StartAt: PLAN,
    States: rollbackStates(
      manifest,
      'request',
      [...(undos.length > 0 ? [undo] : []), ...verifyLinks(manifest, retired)],
      {
        Type: 'Succeed',
      },
    ),
  };
}
