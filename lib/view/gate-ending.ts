import type { Decision, GateOpened } from '../ledger/facts';
import { type Brief, formatTime, type Row } from './brief';
import type { Seen } from './masking';
import { wasResolved } from './timeline';

/** How a gate ended. The run's data is left out, since a link outlives its purpose. */
export interface GateEnding extends Pick<Brief, 'title' | 'about'> {
  readonly choice: Decision['choice'];
}

const ENDINGS: Record<Decision['choice'], string> = {
  approve: 'was approved',
  reject: 'was rejected',
  retry: 'is to be tried again',
  skip: 'is to be skipped',
  rollback: 'is to be rolled back, with its run',
  expired: 'was not decided in time',
  withdrawn: 'no longer needs a decision',
  waived: 'needed no approval',
  signalled: 'got its signal',
};

/** A gate whose time is up has ended, even if the sweeper has not recorded that yet. */
export function endingOf({ run, state, nowMs, hide }: Seen, gate: GateOpened): GateEnding | undefined {
  const decision = state.steps.get(gate.path)?.gates.get(gate.gate)?.decision;
  if (!decision && nowMs < gate.expiresAtMs) return undefined;
  const choice = decision?.choice ?? 'expired';
  const person = decision && decision.via !== 'runtime' ? decision : undefined;
  const about: Row[] = [
    ['Saga', run.manifest.saga],
    ['Run', run.ref.id],
    ...(person ? [['Decided by', `${person.by}${person.unverified ? ' (unverified)' : ''}`] as const] : []),
    ['At', formatTime(choice === 'expired' || !decision ? gate.expiresAtMs : decision.atMs)],
    ...(person?.reason ? [['Comment', hide(person.reason)] as const] : []),
  ];
  const ending = decision && wasResolved(state, decision) ? 'was resolved as done' : ENDINGS[choice];
  return { choice, about, title: `${gate.kind === 'plan' ? 'The rollback plan' : `“${gate.path}”`} ${ending}` };
}
