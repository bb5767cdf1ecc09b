import type { JSX } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { countOfRuns } from '../../../view/wording';
import type { BulkProgress, DryRun } from '../../bulk/bulk-acts';
import { ActFooter, ActingAs } from '../act-form';
import { call } from '../api';
import { Dialog, Note } from '../layout';
import { OverviewContext } from '../live';
import { runLink } from '../navigation';
import { Lines } from '../values';
import { type BulkAct, wordsOf } from './bulk-button';
import { QueryChips, ReasonsNote, RunAside } from './parts';

/** A dry run reads every run that matches, so it waits until the limit is typed. */
const TYPING_PAUSE_MS = 400;

function Findings({ act, dryRun }: { act: BulkAct; dryRun: DryRun }): JSX.Element {
  const { count, first, moreNotes, refused } = dryRun;
  const verb = wordsOf(act).label.toLowerCase();
  return (
    <>
      <section class="preview" aria-label="What this will do">
        <h3>What this will do</h3>
        <p>{count > 0 ? `It will ${verb} ${countOfRuns(count)}, the newest first.` : `There is no run to ${verb}.`}</p>
        {count > 0 && (
          <ul class="members">
            {first.map((run) => (
              <li key={runLink(run)}>
                <RunAside {...run} /> <span class="quiet">{!act.query.saga && run.saga}</span>{' '}
                {run.note && <Lines text={run.note} />}
              </li>
            ))}
          </ul>
        )}
        {count > first.length && (
          <p class="quiet small">
            These are the first {first.length}.
            {moreNotes > 0 && ` Of the rest, ${countOfRuns(moreNotes)} had a note that is not shown here.`}
          </p>
        )}
      </section>
      {act.expected !== undefined && count > act.expected && (
        <Note tone="warn">
          The inbox counted {countOfRuns(act.expected)} in this group. The others came since, or belong to another group
          and match this filter too.
        </Note>
      )}
      <ReasonsNote tone="warn" what="Will be left out" of={refused} />
    </>
  );
}

interface Props {
  readonly act: BulkAct;
  onClose(): void;
  onStarted(progress: BulkProgress): void;
}

export function DryRunDialog({ act, onClose, onStarted }: Props): JSX.Element {
  const { operator } = useContext(OverviewContext);
  const [by, setBy] = useState(operator);
  const [limit, setLimit] = useState('');
  const [looked, setLooked] = useState<{ limit: string; dryRun: DryRun }>();
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);

  useEffect(() => {
    let isCurrent = true;
    const look = (): Promise<unknown> =>
      call<DryRun>('/bulk/dry-run', { ...act, limit: limit ? Number(limit) : undefined }).then(
        (dryRun) => isCurrent && setLooked({ limit, dryRun }),
        (error: Error) => isCurrent && setProblem(error.message),
      );
    setProblem(undefined);
    const timer = setTimeout(look, looked || limit ? TYPING_PAUSE_MS : 0);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [limit]);
  const dryRun = looked?.limit === limit ? looked.dryRun : undefined;
  const { label, look } = wordsOf(act);

  async function submit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const { rate, ...actor } = Object.fromEntries(new FormData(event.currentTarget));
    setBusy(true);
    try {
      onStarted(await call('/bulk/start', { id: dryRun?.id, ...actor, rate: rate ? Number(rate) : undefined }));
    } catch (error) {
      setProblem((error as Error).message);
      setBusy(false);
    }
  }

  return (
    <Dialog title={`${label} all`} onClose={onClose} isHeld={isBusy}>
      <form onSubmit={submit}>
        <div class="dialog-body bulk">
          <QueryChips query={act.query} />
          {dryRun ? <Findings act={act} dryRun={dryRun} /> : !problem && <p class="quiet">Finding the runs…</p>}
          <label>
            Reason <small>kept in each run's audit log</small>
            <textarea name="reason" rows={2} />
          </label>
          <div class="pair">
            <label>
              Limit <small>the newest</small>
              <input
                type="number"
                min={1}
                placeholder="All"
                value={limit}
                onInput={(event) => setLimit(event.currentTarget.value)}
              />
            </label>
            <label>
              Rate <small>runs a second</small>
              <input name="rate" type="number" min={0.01} step="any" placeholder={`${dryRun?.defaultRate ?? ''}`} />
            </label>
          </div>
          <ActingAs name={by} onInput={setBy} />
          {problem && <Note tone="bad">{problem}</Note>}
        </div>
        <ActFooter
          label={dryRun?.count ? `${label} ${countOfRuns(dryRun.count)}` : label}
          look={look}
          isReady={Boolean(dryRun?.count)}
          isBusy={isBusy}
          onBack={onClose}
        />
      </form>
    </Dialog>
  );
}
