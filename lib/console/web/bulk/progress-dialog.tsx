import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Tally } from '../../../client/bulk/tally';
import type { Tone } from '../../../graph/palette';
import { countOfRuns, formatCount } from '../../../view/wording';
import type { BulkProgress } from '../../bulk/bulk-acts';
import type { BulkView } from '../../bulk/bulk-routes';
import { call } from '../api';
import { Dialog, Note } from '../layout';
import { refresh, useLive } from '../live';
import { Badge, TONES } from '../values';
import { wordsOf } from './bulk-button';
import { QueryChips, ReasonsNote } from './parts';

const POLL_MS = 500;

export function progressWords({ state, handled, total }: BulkProgress): string {
  const lead = { going: '', stopping: 'Stopping after ', ended: 'Ended after ' }[state];
  return `${lead}${formatCount(handled)} of ${countOfRuns(total)}`;
}

/** A tick only where every run has ended as the act meant it to. */
function toneOf({ outcomes, refused, failed, remaining }: Tally, { verb }: BulkProgress): Tone {
  const has = (...some: string[]): boolean => outcomes.some(([outcome]) => some.includes(outcome));
  if (has('needs-attention') || failed.count > 0) return 'bad';
  const isTurnedBack = (verb === 'approve' || verb === 'retry') && has('rolled-back', 'mitigated');
  if (refused.count + remaining > 0 || isTurnedBack) return 'warn';
  return has('running', 'waiting') ? 'info' : 'good';
}

function Summary({ tally, progress }: { tally: Tally; progress: BulkProgress }): JSX.Element {
  const { count, already, outcomes, refused, failed, remaining } = tally;
  return (
    <>
      <Note tone={toneOf(tally, progress)}>
        <strong>Acted on {countOfRuns(count)}.</strong>
        {already > 0 && ` ${countOfRuns(already)} had been seen to already.`}
        {remaining > 0 && ` It was stopped with ${countOfRuns(remaining)} to go, which a new dry run will find.`}
      </Note>
      {outcomes.length > 0 && (
        <p class="labels">
          <span class="quiet">Just after the act:</span>
          {outcomes.map(([outcome, runs]) => (
            <Badge key={outcome} tone={TONES[outcome]}>{`${formatCount(runs)} ${outcome}`}</Badge>
          ))}
        </p>
      )}
      <ReasonsNote tone="warn" what="Refused" of={refused} />
      <ReasonsNote tone="bad" what="Failed" of={failed} />
    </>
  );
}

export function ProgressDialog({ opened, onClose }: { opened: BulkProgress; onClose(): void }): JSX.Element {
  const { data, error } = useLive<BulkView>('/bulk', POLL_MS);
  const [progress, setProgress] = useState(opened);
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    if (data?.progress?.id === opened.id) setProgress(data.progress);
  }, [data]);
  const { id, state, handled, total, tally } = progress;
  const isEnded = state === 'ended';
  const isGone = data !== undefined && data.progress?.id !== id && !isEnded;
  const send = (what: 'stop' | 'dismiss'): Promise<void> =>
    call(`/bulk/${what}`, { id }).then(refresh, (failure: Error) => setProblem(failure.message));
  const trouble = progress.problem ?? problem ?? error?.message;
  return (
    <Dialog title={`${wordsOf(progress).label} all`} onClose={onClose}>
      <div class="dialog-body bulk">
        <QueryChips query={progress.query} />
        {isGone && <Note tone="warn">This act has ended, and its summary is no longer kept.</Note>}
        {!isEnded && !isGone && (
          <>
            <progress value={handled} max={total} aria-label="Runs handled" />
            <p>{progressWords(progress)}</p>
            <p class="quiet small">It goes on if you close this page, for as long as the console runs.</p>
          </>
        )}
        <div class="column" role="status">
          {tally && <Summary tally={tally} progress={progress} />}
        </div>
        {trouble && <Note tone="bad">{trouble}</Note>}
      </div>
      <footer>
        <span />
        {isEnded || isGone ? (
          <button key="done" type="button" class="solid primary" onClick={() => send('dismiss').then(onClose)}>
            Done
          </button>
        ) : (
          <>
            <button type="button" class="danger" disabled={state === 'stopping'} onClick={() => send('stop')}>
              Stop
            </button>
            <button type="button" onClick={onClose}>
              Hide
            </button>
          </>
        )}
      </footer>
    </Dialog>
  );
}
