import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { OverviewContext } from './live';

// What the dialogs for one run and for many have in common.

/** On a stack the credentials say who acts, so nobody is asked. */
export function ActingAs({ name, onInput }: { name: string; onInput(name: string): void }): JSX.Element | null {
  if (useContext(OverviewContext).stack !== undefined) return null;
  return (
    <label>
      Acting as <small>a local run takes your word for it</small>
      <input name="by" value={name} required onInput={(event) => onInput(event.currentTarget.value)} />
    </label>
  );
}

interface FooterProps {
  readonly label: string;
  readonly look: string;
  readonly isReady: boolean;
  readonly isBusy: boolean;
  onBack(): void;
}

export function ActFooter({ label, look, isReady, isBusy, onBack }: FooterProps): JSX.Element {
  const { operator, stack } = useContext(OverviewContext);
  return (
    <footer>
      <span class="quiet">{stack !== undefined && `Recorded as ${operator}`}</span>
      <button type="button" disabled={isBusy} onClick={onBack}>
        Back
      </button>
      <button type="submit" class={`solid ${look}`} disabled={!isReady || isBusy}>
        {label}
      </button>
    </footer>
  );
}
