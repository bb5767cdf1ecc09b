import pMap from 'p-map';
import { groupedBy } from '../contract/data/grouped';
import { own } from '../contract/data/json';
import type { SagaAddress } from '../contract/deployment';
import { diffManifests } from '../contract/manifest/diff';
import { findAction } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { worklist } from '../ledger/lists/worklist';
import type { Ports } from '../runtime/core/ports';
import { findRunIfAny, type Run } from '../runtime/core/run';

const READS_AT_ONCE = 25;
const NAMED_RUNS = 10;

/** By the manifest that they opened with, the runs that are open or need attention. */
export type OpenRuns = ReadonlyMap<Manifest, readonly string[]>;

export async function openRuns(ports: Ports): Promise<OpenRuns> {
  // Until the sweeper comes to it, an effect that landed late has neither a round nor a closing that shows it.
  const work = (await worklist(ports).list(['round', 'late', 'attention'])).sort((a, b) => a.sinceMs - b.sinceMs);
  const ids = [...new Set(work.map(({ run }) => run))];
  // An item is written before its run, which may never have opened.
  const opened = (id: string): Promise<Run | undefined> => findRunIfAny(ports, id);
  const runs = (await pMap(ids, opened, { concurrency: READS_AT_ONCE })).filter((run) => run !== undefined);
  const groups = [...groupedBy(runs, ({ manifest }) => manifest.hash).values()];
  return new Map(groups.map((group) => [group[0].manifest, group.map(({ ref }) => ref.id)]));
}

export function namingRuns(ids: readonly string[]): string {
  const named = ids.toSorted().slice(0, NAMED_RUNS);
  const more = ids.length > named.length ? ` and ${ids.length - named.length} more` : '';
  return `${named.map((id) => JSON.stringify(id)).join(', ')}${more}`;
}

function dangersOf(opened: Manifest, deployed: Manifest): string[] {
  const changes = diffManifests(opened, deployed).filter(({ risk }) => risk === 'endangers');
  return changes.map(({ subject, message }) => `${subject}: ${message}`);
}

/** What deploying `next` does to open runs. What `present` has done already is `known`, and holds up no later deploy. */
export function dangersTo(runs: OpenRuns, next: Manifest, present?: Manifest): Record<'added' | 'known', string[]> {
  const [added, known]: [string[], string[]] = [[], []];
  for (const [opened, ids] of runs) {
    const before = present ? dangersOf(opened, present) : [];
    const dangers = dangersOf(opened, next);
    const fresh = dangers.filter((danger) => !before.includes(danger));
    const old = dangers.filter((danger) => before.includes(danger));
    if (fresh.length > 0) added.push(`It endangers ${namingRuns(ids)}. ${fresh.join(' ')}`);
    if (old.length > 0) known.push(`An earlier deploy endangered ${namingRuns(ids)}. ${old.join(' ')}`);
  }
  return { added, known };
}

/** A run keeps the names that it opened with, and a function is allowed only those that are deployed. */
export function lostReach(runs: OpenRuns, before = '{}', after = '{}'): string[] {
  const [allowed, next]: Record<string, string[]>[] = [before, after].map((text) => JSON.parse(text));
  const narrowed = Object.entries(allowed ?? {}).filter(([action, resources]) => {
    const kept = own(next, action);
    return kept && resources.some((resource) => !kept.includes(resource));
  });
  return narrowed.flatMap(([action]) => {
    const ids = [...runs].flatMap(([opened, each]) => (findAction(opened, action) ? each : []));
    const why = `action ${action}: A binding or a var now names another resource, so those runs would be denied their own. Add the new action under a new name, and keep the old one and its binding with "retired: true".`;
    return ids.length > 0 ? `It endangers ${namingRuns(ids)}. ${why}` : [];
  });
}

/** A construct's path decides its resources' names, and its ledger's among them. */
export function movedFrom(deployed: readonly SagaAddress[], next: SagaAddress): SagaAddress | undefined {
  return deployed.find(({ scope, stateMachine }) => scope === next.scope && stateMachine !== next.stateMachine);
}
