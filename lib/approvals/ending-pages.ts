import type { GateBrief } from '../view/gate-brief';
import { type GateEnding, type GivenAnswer, isOnRecord } from '../view/gate-ending';
import type { Page } from './page';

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

export function approvalsMissing({ path, quorum, approvedBy }: GateBrief): string {
  const missing = quorum - approvedBy.length;
  return `“${path}” needs ${missing} more ${missing > 1 ? 'approvals' : 'approval'}`;
}

/** What became of an answer: by the record and not by who wrote it, since a double tap or a reload sends it twice. */
export function fateOf(ending: GateEnding, given?: GivenAnswer): 'made' | 'counted' | 'late' | 'looking' {
  if (!given) return 'looking';
  if (!isOnRecord(ending, given)) return 'late';
  return given.choice === ending.choice ? 'made' : 'counted';
}

/** `given`: the answer that this request brought, if any. */
export function endedPage(ending: GateEnding, given?: GivenAnswer): Page {
  const { choice, title, about } = ending;
  const fate = fateOf(ending, given);
  const lines = [
    ...(choice === 'withdrawn' ? ['The run stopped going forward before anyone decided.'] : []),
    {
      made: 'Your decision is recorded, and the run acts on it. You can close this page.',
      counted: 'Your approval was counted, but the gate closed without going ahead.',
      late: 'This answer came after that, so it was not recorded and changed nothing.',
      looking: 'There is nothing left for you to decide here.',
    }[fate],
  ];
  const closed = choice === 'expired' ? 'Expired' : choice === 'withdrawn' ? 'Withdrawn' : 'Already decided';
  return {
    status: fate !== 'late' ? 200 : choice === 'expired' ? 410 : 409,
    tone: fate !== 'made' ? 'over' : choice === 'reject' || choice === 'rollback' ? 'bad' : 'good',
    brief: {
      topic: fate === 'made' ? 'Decision recorded' : closed,
      title,
      about,
      sections: [{ heading: 'What this means', lines, isWarning: fate === 'late' }],
    },
  };
}
