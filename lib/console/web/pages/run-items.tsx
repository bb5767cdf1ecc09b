import type { JSX } from 'preact';
import { groupedBy } from '../../../contract/data/grouped';
import type { Tone } from '../../../graph/palette';
import type { LoopItem } from '../../loop-items';
import { Panel, useFirst } from '../layout';
import { Badge, Lines } from '../values';

const TONES: Record<LoopItem['status'], Tone> = {
  failed: 'bad',
  skipped: 'warn',
  waiting: 'warn',
  running: 'info',
  undone: 'undo',
  'not-done': 'muted',
  done: 'good',
};

interface Props {
  readonly items: readonly LoopItem[];
  readonly selected?: string;
  onSelect(item: string | undefined): void;
}

export function RunItems({ items, selected, onSelect }: Props): JSX.Element {
  const [shown, more] = useFirst(items, 5);
  const counts = [...groupedBy(items, ({ status }) => status)].map(([status, group]) => `${group.length} ${status}`);
  return (
    <Panel title="Items" aside={<span class="quiet small">{counts.join(' · ')}</span>}>
      <ul class="items">
        {shown.map(({ path, status, why }) => (
          <li key={path} class="item compact one-line">
            <p class="grow">
              <code>{path}</code> <Badge tone={TONES[status]}>{status}</Badge> {why && <Lines text={why} />}
            </p>
            <button
              type="button"
              aria-label={`History of ${path}`}
              aria-pressed={path === selected}
              onClick={() => onSelect(path === selected ? undefined : path)}
            >
              History
            </button>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}
