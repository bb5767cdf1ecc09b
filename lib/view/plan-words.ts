import type { Json } from '../contract/data/json';
import type { Manifest } from '../contract/manifest/manifest';
import { actionStepAt } from '../contract/manifest/paths';
import type { Plan, PlanEntry } from '../ledger/facts';
import { reachedEntries } from '../runtime/protocol/authored-plan';
import { type Section, withContent } from './brief';

/** One entry of a plan, in words. */
export interface PlanLine {
  readonly path: string;
  readonly kind: PlanEntry['kind'];
  readonly text: string;
  /** An action is called for it. */
  readonly runs: boolean;
  /** Something of the step is still there afterwards. */
  readonly stays: boolean;
  readonly payload?: Json;
}

function runningIn(manifest: Manifest, plan: Plan): Set<string> {
  const reached = reachedEntries(manifest, plan);
  return new Set(reached.flatMap(({ path, kind, action }) => (action && kind !== 'blocked' ? path : [])));
}

function lineOf(manifest: Manifest, entry: PlanEntry, running: ReadonlySet<string>, stop: string): PlanLine {
  const { path, kind, action, coveredBy = '', note, payload } = entry;
  const { effect, residue } = actionStepAt(manifest, path) ?? {};
  const why = effect?.kind === 'irreversible' ? `: ${effect.reason}` : '';
  const leaves = residue === undefined ? '' : ` (leaves: ${residue})`;
  const runs = running.has(path);
  const staying = (text: string): PlanLine => ({ path, kind, text, runs, stays: true, ...(runs && { payload }) });
  const going = (text: string): PlanLine => ({ ...staying(text + leaves), stays: leaves !== '' });
  switch (kind) {
    case 'undo':
      return runs ? going(`undo with ${action}`) : staying(`stays, as ${stop}`);
    case 'mitigate':
      if (!runs) return staying(`stays unmitigated, as ${stop}`);
      return staying(
        `mitigate with ${action}${note ? ` (the model suggests: ${note})` : ''}; it cannot be undone${why}`,
      );
    case 'covered':
      return running.has(coveredBy)
        ? going(`covered by the undo of ${coveredBy}`)
        : staying(`stays, as the undo of ${coveredBy} that covers it does not run`);
    case 'remains':
      return staying(`stays, as it cannot be undone${why}`);
    case 'manual':
      return staying(`stays until a person acts: ${note}`);
    case 'blocked':
      return staying(`stays, as its undo cannot run: ${note}`);
  }
}

/** What becomes of each step if every undo that is reached works. The plan must be masked already. */
export function planLines(manifest: Manifest, plan: Plan): PlanLine[] {
  const running = runningIn(manifest, plan);
  const unreached = plan.entries[reachedEntries(manifest, plan).length];
  const stop = plan.halted ? 'the plan does not run' : `the rollback halts at ${unreached?.path}`;
  return plan.entries.map((entry) => lineOf(manifest, entry, running, stop));
}

export function itemOf({ path, text, payload }: PlanLine): string {
  return `${path}: ${text}${payload === undefined ? '' : `, given ${JSON.stringify(payload)}`}`;
}

const NAMED_IN_A_SENTENCE = 8;

export function planSentence(manifest: Manifest, plan: Plan): string {
  const whose = plan.source === 'model' ? "the model's plan" : 'the authored plan';
  if (plan.halted) return `${whose} does not run: ${plan.halted}`;
  const running = runningIn(manifest, plan);
  const parts = plan.entries.map(
    ({ path, kind, coveredBy = '' }) =>
      `${running.has(path) ? kind : running.has(coveredBy) ? 'cover' : 'leave'} ${path}`,
  );
  const more = parts.splice(NAMED_IN_A_SENTENCE).length;
  if (more > 0) parts.push(`${more} more`);
  return `${whose}: ${parts.join(plan.order === 'parallel' ? ', and ' : ', then ') || 'nothing to undo'}`;
}

/** What a model changed and what it claims. */
export function modelSections({ differences, modelProblem, assertions = [], stateToRestore = [] }: Plan): Section[] {
  const restored = stateToRestore.map(
    ({ path, key, previousValue }) => `${path}: ${key} is ${JSON.stringify(previousValue)} again`,
  );
  return withContent([
    { heading: "Why the model's plan was not used", lines: modelProblem ? [modelProblem] : [], isWarning: true },
    {
      heading: "How the model's plan differs from the authored one",
      lines: differences?.length === 0 ? ['It does not.'] : [],
      items: differences?.map(({ path, planned, authored }) => `${path}: ${planned} (authored: ${authored})`),
    },
    { heading: 'What the model says should hold afterwards (not checked)', items: [...assertions, ...restored] },
  ]);
}

export function planSections(manifest: Manifest, plan: Plan): Section[] {
  const empty = plan.entries.length === 0 ? ['There is nothing to undo.'] : [];
  const own = {
    heading: plan.order === 'parallel' ? 'The plan, run in parallel' : 'The plan, in order',
    lines: plan.halted ? [`It does not run: ${plan.halted}.`] : empty,
    items: planLines(manifest, plan).map(itemOf),
  };
  return [own, ...modelSections(plan)];
}
