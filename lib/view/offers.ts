import { actionStepAt } from '../contract/manifest/paths';
import { openGates } from '../ledger/fold';
import { authoredPlan } from '../runtime/protocol/authored-plan';
import { deployedManifest, type Seen } from './masking';

const VERBS = ['cancel', 'undo', 'resume', 'finish'] as const;

/** What a person is offered: nothing that the run would refuse, or that would change nothing. */
export interface Offers {
  /** For the run as a whole. */
  readonly verbs: readonly (typeof VERBS)[number][];
  /** The paths for which a resolution may be recorded. */
  readonly resolvable: readonly string[];
  /** Those of them for which it may be `mitigated`. */
  readonly mitigable: readonly string[];
  /** It has sensitive data that it no longer needs. */
  readonly isForgettable: boolean;
}

export function offersOf({ manifest, state, may, outcome, leftovers, live, nowMs }: Seen): Offers {
  const gates = openGates(state);
  const asking = gates.filter(({ expiresAtMs }) => expiresAtMs > nowMs);
  const isAttended = !outcome && gates.length > 0 && asking.length === gates.length;
  const resolvable = [...leftovers, ...asking.filter(({ kind }) => kind === 'escalation')]
    .map(({ path }) => path)
    .filter((path) => state.steps.get(path)?.attempts.length && actionStepAt(manifest, path));
  const unmitigated = live.filter(({ step }) => step.effect.kind === 'irreversible' && step.effect.mitigate);
  return {
    verbs: VERBS.filter((verb) => may[verb].is === 'allowed' && !(verb === 'resume' && isAttended)),
    resolvable,
    mitigable: outcome === 'needs-attention' ? unmitigated.map(({ path }) => path) : [],
    isForgettable: may.forget.is === 'allowed' && manifest.sensitive.length > 0 && !state.isErased,
  };
}

/** A way on for a run that needs attention. `when` leads up to the command. */
export interface Advice {
  readonly verb: 'resume' | 'finish' | 'resolve';
  readonly when: string;
  /** Of `resolve`: the step to look at first. */
  readonly path?: string;
}

export function adviceSentence({ verb, when }: Advice): string {
  return `${when}: "saga ${verb}".`;
}

export function adviceOn(seen: Seen): Advice[] {
  if (seen.outcome !== 'needs-attention') return [];
  const { verbs, resolvable } = offersOf(seen);
  const { pivot, manifest, state, run, leftovers, hide } = seen;
  const { entries } = authoredPlan(manifest, deployedManifest(run), state);
  const blocked = entries.find(({ kind, action }) => kind === 'blocked' && action);
  const path = (pivot ?? blocked ?? leftovers.find((each) => !each.declared && resolvable.includes(each.path)))?.path;
  const looked = blocked
    ? `A resume leaves ${path} as it is: ${hide(blocked.note)}. To record what you found or did`
    : 'If you have checked a leftover, or dealt with it by hand';
  const whens: Record<Advice['verb'], string> = {
    resume: 'To go on with the rollback, once the cause is mended',
    finish: pivot
      ? `It is past its pivot, ${pivot.path}, and cannot roll back. Once you have done its remaining steps by hand`
      : 'Nothing has been undone. To call the undo off, and close the run as committed again',
    resolve: pivot ? `If you have reversed ${pivot.path}, or it never happened` : looked,
  };
  return (['resume', 'finish', 'resolve'] as const)
    .filter((verb) => (verb === 'resolve' ? path !== undefined : verbs.includes(verb)))
    .map((verb) => ({ verb, when: whens[verb], path: verb === 'resolve' ? path : undefined }));
}
