import { canonicalJson } from '../contract/data/json';
import { PLAN_PATH } from '../contract/manifest/paths';
import type { Plan, PlanEntry } from '../ledger/facts';
import type { PlanDifference } from '../ledger/model-facts';

/** A payload stays in its entry, where its sensitive fields are masked by name. */
function inWords({ kind, action, payload, coveredBy, note }: PlanEntry): string {
  switch (kind) {
    case 'undo':
      return `undo with ${action}${payload === undefined ? '' : ", given the model's payload"}`;
    case 'mitigate':
      return `mitigate with ${action}${note ? `, and the model suggests: ${note}` : ''}`;
    case 'covered':
      return `covered by the undo of ${coveredBy}`;
    case 'remains':
      return 'leave it';
    case 'manual':
      return `a task for a person: ${note}`;
    case 'blocked':
      return `not undone, as ${note}`;
  }
}

/** Both plans have an entry for each step, in the same order. */
export function differencesFrom(authored: Plan, plan: Plan): PlanDifference[] {
  const ofSteps = plan.entries.flatMap((entry, at) => {
    const before = authored.entries[at] as PlanEntry;
    const stored = authored.differences?.find(({ path }) => path === entry.path);
    if (canonicalJson(entry) === canonicalJson(before)) return stored ?? [];
    return { path: entry.path, authored: stored?.authored ?? inWords(before), planned: inWords(entry) };
  });
  const ofOrder = { path: PLAN_PATH, authored: `in ${authored.order}`, planned: `in ${plan.order}` };
  return plan.order === authored.order ? ofSteps : [...ofSteps, ofOrder];
}
