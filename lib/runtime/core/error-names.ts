import { RunErrors } from '../../contract/errors';
import { callsOf } from '../../contract/manifest/lookup';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import type { Run } from './run';

const OURS: readonly string[] = Object.values(RunErrors);

function namesIn(step: Step): string[] {
  const calls = callsOf(step);
  return [
    ...step.onError.flatMap(({ errors = [] }) => errors),
    ...calls.flatMap(({ rejects, tolerates, busy = [] }) => [...rejects, ...tolerates, ...busy]),
  ];
}

function isPublic({ steps }: Manifest, name: string): boolean {
  return OURS.includes(name) || /^Http\.\d{3}$/.test(name) || steps.some((step) => namesIn(step).includes(name));
}

/** A service's name for an error may quote a secret. One that the saga itself spells out does not, and must still match. */
export function hiddenName({ manifest, ledger }: Run, name: string): string {
  return manifest.sensitive.length === 0 || isPublic(manifest, name) ? name : ledger.vault.hide(name);
}
