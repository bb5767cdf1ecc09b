import type { Plan, PlanEntry } from '../ledger/facts';
import type { Section } from './brief';

function doing({ kind, action, payload, coveredBy, note }: PlanEntry): string {
  const sending = payload === undefined ? '' : ` with ${JSON.stringify(payload)}`;
  const words: Record<PlanEntry['kind'], string> = {
    undo: `undo by ${action}${sending}`,
    mitigate: `cannot be undone; mitigate by ${action}${sending}`,
    covered: `covered by the undo of ${coveredBy}`,
    remains: 'cannot be undone, and stays',
    manual: `a person must act: ${note}`,
    blocked: `not undone: ${note}`,
  };
  return words[kind];
}

export function planItems({ entries }: Plan): string[] {
  return entries.map((entry) => `${entry.path}: ${doing(entry)}`);
}

/** Where a model's plan departs from the one that the spec gives. */
function differences(plan: Plan, authored: Plan): string[] {
  const written = new Map(authored.entries.map((entry) => [entry.path, doing(entry)]));
  const changed = plan.entries
    .filter((entry) => doing(entry) !== written.get(entry.path))
    .map((entry) => `${entry.path}: ${doing(entry)} (authored: ${written.get(entry.path) ?? 'nothing'})`);
  const order = (each: Plan): string => each.entries.map(({ path }) => path).join(', ');
  return [
    ...changed,
    ...(plan.order === authored.order ? [] : [`Undos run in ${plan.order} order (authored: ${authored.order})`]),
    ...(order(plan) === order(authored) ? [] : [`The order is ${order(plan)} (authored: ${order(authored)})`]),
  ];
}

/** Both plans must be masked already. */
export function planSections(plan: Plan, authored: Plan): Section[] {
  const heading = plan.order === 'parallel' ? 'The plan, run in parallel' : 'The plan, in order';
  const own: Section = { heading, items: planItems(plan) };
  if (plan.source === 'authored') {
    const lines = plan.modelProblem
      ? [`This is the authored plan. The model's was not used: ${plan.modelProblem}`]
      : [];
    return [{ ...own, lines }];
  }
  const items = differences(plan, authored);
  const claims = [
    ...(plan.assertions ?? []),
    ...(plan.stateToRestore ?? []).map(
      ({ path, key, previousValue }) => `${path}: ${key} should be ${JSON.stringify(previousValue)} again`,
    ),
  ];
  return [
    own,
    {
      heading: "How the model's plan differs from the authored one",
      items,
      lines: items.length ? [] : ['It does not.'],
    },
    ...(claims.length > 0
      ? [{ heading: 'What the model says will hold afterwards (not checked)', items: claims }]
      : []),
  ];
}
