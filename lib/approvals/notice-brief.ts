import { firstFailure, type RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { Notice } from '../ledger/worklist';
import type { Run } from '../runtime/core/run';
import { standingOf } from '../runtime/protocol/standing';
import { type Brief, rowsOf } from './brief';
import { hasContent } from './gate-brief';

const TOPICS: Partial<Record<Notice['kind'], string>> = {
  'needs-attention': 'Needs attention',
  'step-failed': 'A step failed',
  leftover: 'An effect remains',
  rto: 'Slow rollback',
  stuck: 'Stuck rollback',
};

const PAST_PIVOT = [
  'The run is past its pivot, so it cannot roll back. Do its remaining steps by hand, then close it with "saga finish".',
];
const NEXT_STEPS = [
  'Once the cause is mended, "saga resume" goes on with the rollback.',
  'If you have dealt with a leftover by hand, record that with "saga resolve".',
];

/** The step that a notice is about, if any. */
function failedStep(notice: Notice, state: RunState): string | undefined {
  return notice.kind === 'step-failed' ? notice.id.split('/')[0] : (firstFailure(state)?.step ?? undefined);
}

/** For a notice that asks for no decision. */
export function noticeBrief(run: Run, state: RunState, notice: Notice): Brief {
  const hide = maskerFor(run.manifest.sensitive, state);
  const path = failedStep(notice, state);
  const isPastPivot = standingOf(run.manifest, state).pivot !== undefined;
  const lines = notice.text.split('\n').filter(Boolean);
  const input = path === undefined ? undefined : state.steps.get(path)?.attempts.at(-1)?.begin.input;
  return {
    topic: TOPICS[notice.kind] ?? 'Notice',
    title: notice.subject,
    about: [
      ['Saga', notice.saga],
      ['Run', notice.run],
    ],
    sections: [
      { heading: 'What happened', lines },
      { heading: `What ${path} was given`, rows: rowsOf(hide(input)) },
      {
        heading: 'What to do',
        lines: notice.kind === 'needs-attention' ? (isPastPivot ? PAST_PIVOT : NEXT_STEPS) : [],
      },
    ].filter(hasContent),
  };
}
