import type { GateEnding } from '../view/gate-ending';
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

/** `made`: this request decided. `late`: it tried to. `looking`: it only asked. */
export function endedPage({ choice, title, about }: GateEnding, visit: 'made' | 'late' | 'looking'): Page {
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
      title,
      about,
      sections: [{ heading: 'What this means', lines, isWarning: visit === 'late' }],
    },
  };
}
