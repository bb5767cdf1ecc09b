import { createContext, type JSX } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { Json } from '../../contract/data/json';
import { parseOutsideJson } from '../../runtime/core/outside-json';
import type { Acted } from '../../runtime/operate/operations';
import type { Intent } from '../intents';
import type { Preview } from '../preview';
import type { RunView } from '../run-view';
import { type Toast, toastAfter } from '../toast';
import { ActFooter, ActingAs } from './act-form';
import { call } from './api';
import { Dialog, Note } from './layout';
import { OverviewContext, refresh } from './live';
import { runLink } from './navigation';
import { PlanLines } from './plan';
import { Data, Plain } from './values';

export interface Act {
  readonly saga: string;
  readonly run: string;
  readonly intent: Intent;
  /** Of a resolve: the step has a mitigation that may have gone out. */
  readonly isMitigable?: boolean;
}

type Resolution = Extract<Intent, { verb: 'resolve' }>['as'];

/** Opens the preview of an act. It lives above the pages, so that an update cannot take it from under a person. */
export const ProposeContext = createContext<(act: Act) => void>(() => {});

const VERBS: Record<Intent['verb'], { label: string; done: string; look: string }> = {
  approve: { label: 'Approve', done: 'Approval recorded', look: 'primary' },
  retry: { label: 'Retry', done: 'Retry recorded', look: 'primary' },
  resume: { label: 'Resume', done: 'Resume recorded', look: 'primary' },
  signal: { label: 'Send signal', done: 'Signal sent', look: 'primary' },
  finish: { label: 'Finish', done: 'Finished', look: '' },
  skip: { label: 'Skip', done: 'Skip recorded', look: '' },
  resolve: { label: 'Resolve', done: 'Resolution recorded', look: '' },
  reject: { label: 'Reject', done: 'Rejection recorded', look: 'danger' },
  rollback: { label: 'Roll back', done: 'Rollback recorded', look: 'danger' },
  cancel: { label: 'Cancel run', done: 'Cancelled', look: 'danger' },
  undo: { label: 'Undo run', done: 'Undo started', look: 'danger' },
  forget: { label: 'Forget data', done: 'Forgotten', look: 'danger' },
};

const RESOLUTIONS: Record<Resolution, string> = {
  done: 'It took effect, and still holds',
  'not-done': 'It never took effect',
  undone: 'It has been reversed by hand',
  mitigated: 'It took effect, and its mitigation has gone out',
};

const UNCHANGED = 'Nothing was changed.';

export function ActButton(act: Act): JSX.Element {
  const propose = useContext(ProposeContext);
  const { label, look } = VERBS[act.intent.verb];
  return (
    <button type="button" class={look} onClick={() => propose(act)}>
      {label}…
    </button>
  );
}

/** The dialog asks what was found, so `as` only fills its place. */
export function ResolveButton({ path, ...act }: Omit<Act, 'intent'> & { path: string }): JSX.Element {
  return <ActButton {...act} intent={{ verb: 'resolve', path, as: 'undone' }} />;
}

function PreviewOf({ preview }: { preview: Preview }): JSX.Element {
  if (preview.isRefused) return <Note tone="bad">{preview.summary}</Note>;
  return (
    <section class="preview" aria-label="What this will do">
      <h3>What this will do</h3>
      <p>{preview.summary}</p>
      {preview.input !== undefined && <Data value={preview.input} />}
      {preview.show !== undefined && <h3>For the approver</h3>}
      <Data value={preview.show} />
      {preview.plan && <PlanLines lines={preview.plan} />}
      {preview.warnings?.map((warning) => (
        <Note key={warning} tone="warn">
          {warning}
        </Note>
      ))}
    </section>
  );
}

function jsonIn(form: FormData, field: string): Json | undefined {
  const text = String(form.get(field) ?? '');
  try {
    return text.trim() === '' ? undefined : parseOutsideJson(text);
  } catch {
    throw new Error(`The ${field} is not JSON. Write it as {"id": "a1"}, or leave it empty.`);
  }
}

interface Props {
  readonly act: Act;
  onClose(): void;
  onDone(toast: Toast): void;
}

export function ActDialog({ act, onClose, onDone }: Props): JSX.Element {
  const { operator } = useContext(OverviewContext);
  const [resolution, setResolution] = useState<Resolution>();
  const [by, setBy] = useState(operator);
  const [tries, setTries] = useState(0);
  const [looked, setLooked] = useState<{ of: string; preview: Preview }>();
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);

  // A resolution has no default: the person must say what they found.
  const intent = act.intent.verb === 'resolve' ? resolution && { ...act.intent, as: resolution } : act.intent;
  const question = JSON.stringify([intent, by, tries]);
  useEffect(() => {
    let isCurrent = true;
    if (intent) {
      call<Preview>('/preview', { ...act, intent, by }).then(
        (preview) => isCurrent && setLooked({ of: question, preview }),
        (error: Error) => isCurrent && setProblem(error.message),
      );
    }
    return () => {
      isCurrent = false;
    };
  }, [question]);
  const preview = looked?.preview;
  const isReady = looked?.of === question && !preview?.isRefused;
  const { label, done, look } = VERBS[act.intent.verb];

  async function submit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    setBusy(true);
    try {
      const { moot } = await call<Acted>('/act', {
        ...act,
        intent: { ...intent, output: jsonIn(form, 'output'), data: jsonIn(form, 'data') },
        by,
        reason: form.get('reason'),
        basis: preview?.basis,
      });
      if (moot) throw new Error(`${UNCHANGED} ${moot}`);
      const view = await call<RunView>(runLink(act)).catch(() => undefined);
      onDone(toastAfter(act.intent, done, view?.report));
    } catch (error) {
      setProblem((error as Error).message);
      setTries(tries + 1);
      setBusy(false);
    }
    refresh();
  }

  const path = 'path' in act.intent ? act.intent.path : undefined;
  return (
    <Dialog
      title={path ? `${label} ${path === 'plan' ? 'the rollback plan' : path}` : label}
      onClose={onClose}
      isHeld={isBusy}
    >
      <form onSubmit={submit}>
        <div class="dialog-body">
          <p class="quiet">
            {act.saga} · <Plain text={act.run} />
          </p>
          {act.intent.verb === 'resolve' && (
            <fieldset>
              <legend>What did you find in the target system?</legend>
              {(Object.keys(RESOLUTIONS) as Resolution[])
                .filter((each) => each !== 'mitigated' || act.isMitigable)
                .map((each) => (
                  <label key={each} class="choice">
                    <input
                      type="radio"
                      name="resolution"
                      checked={resolution === each}
                      onChange={() => setResolution(each)}
                    />
                    {RESOLUTIONS[each]}
                  </label>
                ))}
            </fieldset>
          )}
          {preview
            ? !(preview.isRefused && problem?.startsWith(UNCHANGED)) && <PreviewOf preview={preview} />
            : intent && !problem && <p class="quiet">Working out what this will do…</p>}
          {resolution === 'done' && (
            <label>
              Output <small>optional: what the step would have returned, as JSON</small>
              <textarea name="output" rows={2} class="mono" />
            </label>
          )}
          {act.intent.verb === 'signal' && (
            <label>
              Data <small>optional: what the signal carries, as JSON</small>
              <textarea name="data" rows={2} class="mono" />
            </label>
          )}
          <label>
            Reason <small>kept in the audit log</small>
            <textarea name="reason" rows={2} required={act.intent.verb === 'finish'} />
          </label>
          <ActingAs name={by} onInput={setBy} />
          {problem && problem !== preview?.summary && <Note tone="bad">{problem}</Note>}
        </div>
        <ActFooter
          label={isBusy ? 'Working…' : label}
          look={look || 'primary'}
          isReady={isReady}
          isBusy={isBusy}
          onBack={onClose}
        />
      </form>
    </Dialog>
  );
}
