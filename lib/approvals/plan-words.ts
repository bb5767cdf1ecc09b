import { findStep } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { Plan, PlanEntry } from '../ledger/facts';
import type { Section } from './brief';

function doing({ kind, action, payload, coveredBy, note }: PlanEntry): string {
  const sending = payload === undefined ? '' : ` with ${JSON.stringify(payload)}`;
  const words: Record<PlanEntry['kind'], string> = {
    undo: `undo by ${action}${sending}`,
    mitigate: `cannot be undone; mitigate by ${action}${sending}${note ? `; the model suggests: ${note}` : ''}`,
    covered: `covered by the undo of ${coveredBy}`,
    remains: 'cannot be undone, and stays',
    manual: `a person must act: ${note}`,
    blocked: `not undone: ${note}`,
  };
  return words[kind];
}

/** Masks a plan's data and leaves its structure, which a sensitive field may be named like. */
export function maskedPlan(plan: Plan, hide: <T>(value: T) => T): Plan {
  return {
    ...plan,
    entries: plan.entries.map((entry) => ({ ...entry, payload: hide(entry.payload), note: hide(entry.note) })),
    differences: plan.differences?.map((each) => ({
      ...each,
      planned: hide(each.planned),
      authored: hide(each.authored),
    })),
    modelProblem: hide(plan.modelProblem),
    assertions: hide(plan.assertions),
    stateToRestore: plan.stateToRestore?.map(({ path, key, previousValue }) => ({
      path,
      key: hide(key),
      previousValue: Object.values(hide({ [key]: previousValue }))[0] ?? null,
    })),
  };
}

export function planItems(manifest: Manifest, { entries }: Plan): string[] {
  return entries.map((entry) => {
    const step = findStep(manifest, parsePath(entry.path).id);
    const residue = entry.kind === 'undo' && step?.kind === 'action' && step.residue;
    return `${entry.path}: ${doing(entry)}${residue ? ` (leaves: ${residue})` : ''}`;
  });
}

/** The plan must be masked already. */
export function planSections(manifest: Manifest, plan: Plan): Section[] {
  const { differences, modelProblem, assertions = [], stateToRestore = [] } = plan;
  return [
    {
      heading: plan.order === 'parallel' ? 'The plan, run in parallel' : 'The plan, in order',
      lines: modelProblem ? [`The planner's plan was not used: ${modelProblem}`] : [],
      items: planItems(manifest, plan),
    },
    {
      heading: "How the model's plan differs from the authored one",
      lines: differences?.length === 0 ? ['It does not.'] : [],
      items: differences?.map(({ path, planned, authored }) => `${path}: ${planned} (authored: ${authored})`),
    },
    {
      heading: 'What the model says should hold afterwards (not checked)',
      items: [
        ...assertions,
        ...stateToRestore.map(
          ({ path, key, previousValue }) => `${path}: ${key} is ${JSON.stringify(previousValue)} again`,
        ),
      ],
    },
  ];
}
