import { formatDuration } from '../data/durations';
import { canonicalJson } from '../data/json';
import { changeOf, changesCallback, isNameTaken, undoObstacle } from './changes';
import {
  askingAgentsOf,
  callsOf,
  changesHands,
  findAction,
  findOf,
  findStep,
  outsideAgentsOf,
  undoCalls,
} from './lookup';
import type { Call, Manifest, PlannerSettings, Step } from './manifest';
import { outlineOf } from './outline';

export interface Change {
  /** `endangers`: an open run may fail or be left to a person because of it. */
  readonly risk: 'endangers' | 'safe';
  readonly subject: string;
  readonly message: string;
}

function endangers(subject: string, message: string): Change {
  return { risk: 'endangers', subject, message };
}

function safe(subject: string, what: string): Change {
  return { risk: 'safe', subject, message: `${what}. Open runs keep the definition that they began with.` };
}

function sagaChanges(before: Manifest, after: Manifest): Change[] {
  const changes: Change[] = [];
  if (before.saga !== after.saga) {
    changes.push(
      endangers(
        'saga',
        `The name "${before.saga}" scopes the ledger, so under "${after.saga}" no open run can go on or roll back. Deploy it as a new saga beside the old one.`,
      ),
    );
  }
  if (canonicalJson(before.key?.value) !== canonicalJson(after.key?.value)) {
    changes.push(
      endangers(
        'key',
        'The business key has changed, so a request that is repeated across the deploy starts a second run.',
      ),
    );
  }
  const settings = [
    'input',
    'output',
    'vars',
    'risk',
    'deadlineMs',
    'rtoMs',
    'approvers',
    'escalation',
    'sensitive',
    'planner',
    'rollback',
  ] as const;
  const changed = settings.filter((name) => canonicalJson(before[name]) !== canonicalJson(after[name]));
  return [...changes, ...changed.map((name) => safe(name.replace(/Ms$/, ''), 'Changed'))];
}

/** Mail through SNS goes by the group's name, and people are subscribed only to the groups that are deployed. */
function lostGroups(before: Manifest, after: Manifest): Change[] {
  const named = before.steps.flatMap((step) => [
    step.kind === 'action' ? step.approval?.by : undefined,
    ...step.onError.map(({ notify }) => notify),
  ]);
  return Object.keys(before.approvers)
    .filter((group) => [before.escalation.to, ...named].includes(group) && !Object.hasOwn(after.approvers, group))
    .map((group) =>
      endangers(
        `group ${group}`,
        `Open runs still ask or tell "${group}", and without a "sender" that mail would reach nobody. Keep the group until they have closed, or answer them from the console or the command line.`,
      ),
    );
}

function dangersTo(step: Step, before: Manifest, after: Manifest): Change[] {
  if (step.kind !== 'action') return [];
  const subject = `step ${step.id}`;
  const { action } = step.call;
  const changes = undoCalls(step).flatMap((undo) => {
    const obstacle = undoObstacle(before, after, action, undo.action);
    const message = `Where it has begun, a rollback ends needs-attention: ${obstacle}. Add the new action under a new name, and keep the old one, with "retired: true", until those runs are past undoing.`;
    return obstacle ? [endangers(subject, message)] : [];
  });
  const blind = step.find && undoObstacle(before, after, action, step.find.action);
  if (blind && changes.length === 0)
    changes.push(
      endangers(subject, `Where it has begun, its find cannot be asked: ${blind}. It may then be left to a person.`),
    );
  if (changeOf(before, after, action) === 'removed' || isNameTaken(before, after, step)) {
    changes.push(
      endangers(
        subject,
        `A run that has yet to call "${action}" fails there and rolls back. Keep the action under that name, with "retired: true", until open runs have closed.`,
      ),
    );
  } else if (changes.length === 0 && changeOf(before, after, action)) {
    changes.push(
      endangers(subject, `"${action}" has another target, so a run that is between two of its attempts fails.`),
    );
  }
  for (const call of callsOf(step)) {
    const allowedMs = findAction(after, call.action)?.timeoutMs ?? call.timeoutMs;
    const message = `Open runs allow "${call.action}" ${formatDuration(call.timeoutMs)}, and its function would end it after ${formatDuration(allowedMs)}.`;
    if (allowedMs < call.timeoutMs) changes.push(endangers(subject, message));
  }
  return changes;
}

/** What the recovery machine can call, in each of its roles. */
function recoverable(manifest: Manifest): Record<'undo' | 'find' | 'verification', readonly string[]> {
  const retired = manifest.actions.flatMap(({ name, retired }) => (retired ? name : []));
  const named = (calls: readonly (Call | undefined)[]): string[] => [
    ...retired,
    ...calls.flatMap((call) => call?.action ?? []),
  ];
  return {
    undo: named(manifest.steps.flatMap(undoCalls)),
    find: named(manifest.steps.map(findOf)),
    verification: named(manifest.rollback.verify),
  };
}

/** That an undo or a find has gone altogether is said of its step. */
function lostRoles(before: Manifest, after: Manifest): Change[] {
  const [needed, kept] = [recoverable({ ...before, actions: [] }), recoverable(after)];
  return (['undo', 'find', 'verification'] as const).flatMap((role) =>
    [...new Set(needed[role])]
      .filter((name) => !kept[role].includes(name) && (role === 'verification' || findAction(after, name)))
      .map((name) =>
        endangers(
          `action ${name}`,
          `It is no longer any ${role}, so the rollback of an open run may not be able to call it. Give it "retired: true" until those runs are past undoing.`,
        ),
      ),
  );
}

/** A function may call only the models and guardrails that are deployed, and a run asks for its own. */
function lostModels(before: Manifest, after: Manifest): Change[] {
  const wayOf = (user?: Pick<PlannerSettings, 'model' | 'guardrail'>): string =>
    canonicalJson([user?.model, user?.guardrail?.id]);
  const kept = askingAgentsOf(after).map(wayOf);
  const fix = 'Let those runs close first, or deploy with "deployGuard: \'warn\'" and accept that.';
  const changes = askingAgentsOf(before)
    .filter((agent) => !kept.includes(wayOf(agent)))
    .map(({ id, model }) =>
      endangers(
        `step ${id}`,
        `No agent may call ${model} as it did, so a run that has yet to finish this one fails there. ${fix}`,
      ),
    );
  for (const { id } of outsideAgentsOf(after).length === 0 ? outsideAgentsOf(before) : [])
    changes.push(
      endangers(
        `step ${id}`,
        `No outside agent can call any more, so a run that has yet to finish this one is rolled back. ${fix}`,
      ),
    );
  const needsPlanner =
    before.planner?.onFailure === 'halt' ||
    before.steps.some(
      (step) => step.kind === 'action' && !step.tool && step.effect.kind === 'choose' && !step.effect.default,
    );
  if (needsPlanner && wayOf(before.planner) !== wayOf(after.planner))
    changes.push(
      endangers('planner', `It may no longer call ${before.planner?.model}, so a rollback is left to a person. ${fix}`),
    );
  return changes;
}

function callbackChanges(before: Manifest, after: Manifest): Change[] {
  const message =
    'It gains or loses "callback", so an open run would mistake its answer, and does not call it. Add the new action under a new name, and keep the old one with "retired: true".';
  return before.actions.flatMap(({ name }) =>
    changesCallback(before, after, name) ? endangers(`action ${name}`, message) : [],
  );
}

/** A running execution calls each function by the ARN that it started with. */
function movedFunctions(before: Manifest, after: Manifest): Change[] {
  const moved = before.actions.filter(({ name, sharesFunction }) => {
    const now = findAction(after, name);
    return now && now.sharesFunction !== sharesFunction;
  });
  const names = moved.map(({ name }) => `"${name}"`).join(', ');
  const message = `The function of ${names} is replaced by another, so a running execution cannot call it. Change "sharedFunction" when no run is open.`;
  return moved.length > 0 ? [endangers('functions', message)] : [];
}

function stepChanges(before: Manifest, after: Manifest): Change[] {
  const content = (step: Step | undefined): string => canonicalJson({ ...step, position: 0 });
  const order = (manifest: Manifest, other: Manifest): string =>
    manifest.steps
      .filter(({ id }) => findStep(other, id))
      .map(({ id }) => id)
      .join();
  const ofOld = before.steps.flatMap((step) => {
    const dangers = dangersTo(step, before, after);
    const now = findStep(after, step.id);
    return dangers.length > 0 || content(step) === content(now)
      ? dangers
      : [safe(`step ${step.id}`, now ? 'Changed' : 'Removed')];
  });
  const added = after.steps.filter(({ id }) => !findStep(before, id)).map(({ id }) => safe(`step ${id}`, 'Added'));
  return [...ofOld, ...added, ...(order(before, after) === order(after, before) ? [] : [safe('steps', 'Reordered')])];
}

/** What deploying `after` means for runs that opened under `before`, by the very rules that the runtime applies. */
export function diffManifests(before: Manifest, after: Manifest): Change[] {
  const changes = [
    sagaChanges,
    lostGroups,
    lostRoles,
    lostModels,
    callbackChanges,
    movedFunctions,
    stepChanges,
  ].flatMap((compare) => compare(before, after));
  const isStranding = changesHands(before) && (!changesHands(after) || outlineOf(before) !== outlineOf(after));
  const caution =
    'But a run that has yet to leave Express, or to go on with a long loop in a fresh execution, is rolled back then.';
  const told = changes.map((each) =>
    isStranding && each.risk === 'safe' ? { ...each, message: `${each.message} ${caution}` } : each,
  );
  return told.toSorted((a, b) => Number(b.risk === 'endangers') - Number(a.risk === 'endangers'));
}
