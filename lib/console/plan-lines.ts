import type { Json } from '../contract/data/json';
import { findStep } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { PlanEntry } from '../ledger/facts';

/** One entry of a plan, in words. */
export interface PlanLine {
  readonly path: string;
  readonly kind: PlanEntry['kind'];
  readonly text: string;
  /** Something of the step is still there afterwards. */
  readonly stays: boolean;
  readonly payload?: Json;
}

export function planLine(manifest: Manifest, { path, kind, action, coveredBy, note, payload }: PlanEntry): PlanLine {
  const step = findStep(manifest, parsePath(path).id);
  const why = step?.kind === 'action' && step.effect.kind === 'irreversible' ? `: ${step.effect.reason}` : '';
  const residue = step?.kind === 'action' ? step.residue : undefined;
  const texts: Record<PlanEntry['kind'], string> = {
    undo: `Undo with ${action}${residue ? `, in part: ${residue}` : ''}`,
    mitigate: `Mitigate with ${action}. It cannot be undone${why}`,
    covered: `Covered by the undo of ${coveredBy}`,
    remains: `Stays. It cannot be undone${why}`,
    manual: `Needs a person: ${note}`,
    blocked: `Cannot be undone now: ${note}`,
  };
  const stays = kind !== 'covered' && (kind !== 'undo' || residue !== undefined);
  return { path, kind, text: texts[kind], stays, payload };
}
