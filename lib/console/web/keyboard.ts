import { useEffect } from 'preact/hooks';
import { navigate } from 'wouter-preact/use-browser-location';

const PLACES: Record<string, string> = { i: '/', r: '/runs', m: '/mail', d: '/reviews' };

/** No key acts on a run: that always takes a button and its preview. */
export const SHORTCUTS: readonly (readonly [keys: string, meaning: string])[] = [
  ['g i', 'Go to the inbox'],
  ['g r', 'Go to runs'],
  ['g m', 'Go to mail'],
  ['g d', 'Go to design reviews'],
  ['/', 'Search runs'],
  ['j k', 'Next or previous row'],
  ['Enter', 'Open the row'],
  ['Esc', 'Close a dialog, or leave a field'],
  ['?', 'Show this list'],
];

function moveFocus(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

function focusSearch(): void {
  if (location.pathname !== '/runs') navigate('/runs');
  setTimeout(() => document.querySelector<HTMLElement>('[type=search]')?.focus());
}

export function useShortcuts(showHelp: () => void): void {
  useEffect(() => {
    let previous = '';
    const keys: Record<string, () => void> = {
      j: () => moveFocus(1),
      k: () => moveFocus(-1),
      '/': focusSearch,
      '?': showHelp,
    };
    const onKey = (event: KeyboardEvent): void => {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
      if (target.matches('input, textarea, select')) {
        if (event.key === 'Escape') {
          event.preventDefault();
          target.blur();
        }
        return;
      }
      const place = previous === 'g' ? PLACES[event.key] : undefined;
      const act = place ? () => navigate(place) : keys[event.key];
      previous = event.key;
      if (act) event.preventDefault();
      act?.();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, [showHelp]);
}
