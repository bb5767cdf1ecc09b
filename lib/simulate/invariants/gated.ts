import { canonicalJson, type Json } from '../../contract/data/json';
import { stepOf } from '../../contract/manifest/lookup';
import { actionStepAt, PLAN_PATH, parsePath, pathOf } from '../../contract/manifest/paths';
import { evaluate } from '../../runtime/core/expressions';
import type { Observed } from './observed';

export function approvalsBefore({ events }: Observed, path: string, gate: string, index: number): number {
  return events.filter(
    (event) =>
      event.is === 'person' &&
      event.did === 'approve' &&
      event.path === path &&
      event.gate === gate &&
      event.index < index,
  ).length;
}

/** Whether people really said yes to a round's plan before the event at `index`. */
export function isPlanApproved(observed: Observed, round: number, index: number): boolean {
  return approvalsBefore(observed, PLAN_PATH, `plan-${round}`, index) > 0;
}

/** An approver sees a placeholder where the call has its callback's URL. */
function withoutCallbacks(input: Json): string {
  return canonicalJson(input).replace(/(callback\.invalid(?:\/|%2F))(?:…|[\w-]+)/g, '$1');
}

/** G6: a gated action runs only after enough people approved that very input, or with a waiver; and both are recorded. */
export function* gated(observed: Observed): Iterable<string> {
  const { manifest, calls, state } = observed;
  for (const { path, phase, request, index, round } of calls) {
    const step = actionStepAt(manifest, path);
    if (step && round && manifest.rollback.alwaysAsk && !isPlanApproved(observed, round, index))
      yield `${path} was undone without the approval that the saga asks for every plan.`;
    if (!step || phase !== 'do') continue;
    const { approval } = step;
    if (!approval) {
      if (step.effect.kind === 'irreversible' && step.waiver === undefined)
        yield `${path} is irreversible, and ran with no gate.`;
      continue;
    }
    const decision = observed
      .facts('decision')
      .findLast(({ fact, index: at }) => fact.path === path && fact.gate.startsWith('approval') && at < index)?.fact;
    const isGranted =
      decision?.choice === 'waived'
        ? approval.when !== undefined
        : decision?.choice === 'approve' && approvalsBefore(observed, path, decision.gate, index) >= approval.quorum;
    const shown = decision && state?.steps.get(path)?.gates.get(decision.gate)?.opened?.input;
    if (!isGranted) yield `${path} ran without a recorded approval or waiver.`;
    else if (withoutCallbacks(shown ?? null) !== withoutCallbacks(request.input))
      yield `${path} ran with another input than the one that was approved.`;
  }
}

/** A gate asks the people that its own file names, or those that an includer puts in their place. */
export function* askedOwnApprovers(observed: Observed): Iterable<string> {
  for (const { fact } of observed.facts('gate')) {
    const written = fact.kind === 'approval' && observed.gates.get(parsePath(fact.path).id)?.approvers;
    if (written && canonicalJson(observed.manifest.approvers[fact.group ?? '']) !== canonicalJson(written))
      yield `The gate of ${fact.path} asked other people than its own file names.`;
  }
}

/** A gate is waived only if its `when` is false with its own file's vars. */
export async function wrongWaivers(observed: Observed): Promise<string[]> {
  const { manifest, stubs } = observed;
  const messages: string[] = [];
  // Which file an override such as `wire.limit` means is the compiler's to say.
  if (Object.keys(observed.vars).some((name) => name.includes('.'))) return messages;
  for (const { fact } of observed.facts('decision')) {
    if (fact.choice !== 'waived') continue;
    const { id, indices } = parsePath(fact.path);
    const { when, vars } = observed.gates.get(id) ?? {};
    if (when === undefined || stubs.optional.includes(`approval:${id}`)) continue;
    const { child } = stepOf(manifest, id);
    const includer = child && pathOf(stepOf(manifest, child), indices);
    const input = includer ? observed.state?.steps.get(includer)?.entered?.value : observed.input;
    const isNeeded = await evaluate(when, { input, vars: { ...vars, ...observed.vars } }).catch(() => true);
    if (isNeeded !== false)
      messages.push(`The gate of ${fact.path} was waived, and its own file asks for an approval.`);
  }
  return messages;
}
