import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import { countOfRuns } from '../../../view/wording';
import type { GroupView } from '../../inbox-view';
import { address } from '../api';
import { Icon } from '../icon';
import { Ago, Plain } from '../values';
import { BulkButton } from './bulk-button';

function whatOf({ kind }: GroupView): string {
  if (kind === 'attention') return 'need attention';
  if (kind === 'escalation') return 'wait after a failure';
  return kind === 'plan' ? 'wait for approval of a rollback plan' : 'wait for approval';
}

export function GroupRow({ group }: { group: GroupView }): JSX.Element {
  const { saga, kind, step, error, runs, firstMs, lastMs, verbs } = group;
  const query = { saga, outcome: kind === 'attention' ? 'needs-attention' : 'waiting', step: step ?? undefined, error };
  return (
    <li class="item">
      <span class={`mark large ${kind === 'attention' ? 'bad' : 'warn'}`}>
        <Icon name="runs" />
      </span>
      <div class="grow">
        <Link href={address('/runs', query)} class="item-title" data-row>
          {countOfRuns(runs)} <span>{whatOf(group)}</span>
        </Link>
        {kind !== 'plan' && (
          <p>
            {error && <Plain text={error} />} {step && 'at '}
            {step && <code>{step}</code>}
          </p>
        )}
        <p class="quiet small">
          {saga} · first <Ago atMs={firstMs} /> · last <Ago atMs={lastMs} />
        </p>
      </div>
      <div class="buttons">
        {verbs.map((verb) => (
          <BulkButton
            key={verb}
            verb={verb}
            query={kind === 'attention' ? query : { ...query, gate: kind }}
            expected={runs}
          />
        ))}
      </div>
    </li>
  );
}
