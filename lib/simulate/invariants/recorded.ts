import { groupedBy } from '../../contract/data/grouped';
import type { Observed } from './observed';

/** G8: every call was recorded before it was made, and so were its result, its plan and each decision. */
export function* recorded(observed: Observed): Iterable<string> {
  const { calls, state, events, scenario } = observed;
  // A find is asked under its step's key.
  const slot = (phase: string, key: string): string => (phase === 'find' ? `find/${key}` : key);
  const unused = groupedBy(observed.facts('begin'), ({ fact }) => slot(fact.phase, fact.key));
  for (const { path, phase, request, index, round } of [...calls, ...observed.finds]) {
    const what = phase === 'do' ? path : `${request.action.name} for ${path}`;
    if ((unused.get(slot(phase, request.context.key))?.shift()?.index ?? index) >= index)
      yield `A call of ${what} was not recorded before it was made.`;
    if (
      round &&
      phase !== 'find' &&
      !observed.facts('plan').some((plan) => plan.fact.round === round && plan.index < index)
    )
      yield `${what} ran before its round's plan was recorded.`;
  }
  for (const [path, own] of observed.callsByPath) {
    const { attempts = [], undos = [] } = state?.steps.get(path) ?? {};
    const results = [...attempts, ...undos].filter(({ end }) => end && end.outcome !== 'fenced');
    if (state && results.length < own.length) yield `A call for ${path} has no result in the ledger.`;
  }
  // A function that dies between an answer and its record cannot have written it.
  if (scenario.faults.some(({ at }) => at.startsWith('write:') || at.startsWith('delete:'))) return;
  const isAsked = events.some((event) => event.is === 'model');
  if (isAsked && observed.facts('model-call').length === 0) yield 'The model was asked, and no fact records it.';
  for (const event of events) {
    if (event.is !== 'person' || event.gate === undefined || event.isRefused) continue;
    if (!state?.steps.get(event.path)?.gates.get(event.gate)?.decision)
      yield `The gate at ${event.path} was answered, and no decision is recorded.`;
  }
}
