import type { Decision, Fact, GateOpened } from '../ledger/facts';
import type { RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { Run } from '../runtime/core/run';
import { formatTime, type Row } from './brief';
import type { Page } from './page';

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

export function plainPage(status: number, topic: string, title: string, advice: string): Page {
  return {
    status,
    tone: 'over',
    brief: { topic, title, about: [], sections: [{ heading: 'What to do', lines: [advice] }] },
  };
}

/** The same for a wrong, a cut and a long-expired link, so that it gives nothing away. */
export const UNKNOWN_LINK: Page = plainPage(
  404,
  'Link not valid',
  'This link is incomplete or has expired',
  'Open it again from the mail, and check that all of it was copied. "saga approvals" lists what is still waiting.',
);

export interface Ended {
  readonly run: Run;
  readonly state: RunState;
  readonly gate: GateOpened;
  /** Absent where the time is up and the sweeper has not recorded that yet. */
  readonly decision?: Fact<Decision>;
  /** `made`: this request decided. `late`: it tried to. `looking`: it only asked. */
  readonly visit: 'made' | 'late' | 'looking';
}

/** How a gate ended. The run's data is left out, since the link outlives its purpose. */
export function endedPage({ run, state, gate, decision, visit }: Ended): Page {
  const choice = decision?.choice ?? 'expired';
  const hide = maskerFor(run.manifest.sensitive, state);
  const person = decision && decision.via !== 'runtime' ? decision : undefined;
  const about: Row[] = [
    ['Saga', run.manifest.saga],
    ['Run', run.ref.id],
    ...(person ? [['Decided by', `${person.by}${person.unverified ? ' (unverified)' : ''}`] as const] : []),
    ['At', formatTime(choice === 'expired' || !decision ? gate.expiresAtMs : decision.atMs)],
    ...(person?.reason ? [['Comment', hide(person.reason)] as const] : []),
  ];
  const lines = [
    ...(choice === 'withdrawn' ? ['The run stopped going forward before anyone decided.'] : []),
    {
      made: 'Your decision is recorded, and the run acts on it. You can close this page.',
      late: 'This answer came after that, so it was not recorded and changed nothing.',
      looking: 'There is nothing left for you to decide here.',
    }[visit],
  ];
  const closed = choice === 'expired' ? 'Expired' : choice === 'withdrawn' ? 'Withdrawn' : 'Already decided';
  return {
    status: visit !== 'late' ? 200 : choice === 'expired' ? 410 : 409,
    tone: visit !== 'made' ? 'over' : choice === 'reject' || choice === 'rollback' ? 'bad' : 'good',
    brief: {
      topic: visit === 'made' ? 'Decision recorded' : closed,
      title: `${gate.kind === 'plan' ? 'The rollback plan' : `“${gate.path}”`} ${ENDINGS[choice]}`,
      about,
      sections: [{ heading: 'What this means', lines, isWarning: visit === 'late' }],
    },
  };
}
