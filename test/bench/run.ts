// Prints the tables of docs/performance.md. `npm run bench -- check coldStart` measures only those.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { dollars, otherPeers } from './dollars';
import { notices, partitions, waiting } from './lists';
import { longLoop, loopReads } from './loops';
import { outage, search } from './outage';
import { OF_THE_PACKAGE } from './package-rows';
import { installInto } from './project';
import { rollbackMemory } from './rollback-memory';
import type { Measure, Place } from './row';

const installed = Object.entries({ rollbackMemory, ...OF_THE_PACKAGE }).map(([name, measure]) => [
  name,
  ({ project }: Place) => measure(project()),
]);
const MEASURES: Record<string, Measure> = {
  dollars,
  otherPeers,
  waiting,
  notices,
  partitions,
  loopReads,
  longLoop,
  search,
  outage,
  ...Object.fromEntries(installed),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES);
if (!names.every((name) => Object.hasOwn(MEASURES, name))) {
  console.error(`Choose from: ${Object.keys(MEASURES).join(', ')}.`);
  process.exit(2);
}

async function printAll(scratch: string): Promise<void> {
  const load = loadavg()[0]?.toFixed(1);
  let project: string | undefined;
  const place: Place = { scratch, project: () => (project ??= installInto(scratch)) };
  console.log('| Measure | cdk-saga | Compared with | Goal | Met |\n|---|---|---|---|---|');
  for (const name of names)
    for (const { what, ours, beside, goal = '', isMet } of await MEASURES[name](place)) {
      const verdict = isMet === undefined ? '' : isMet ? 'yes' : '**no**';
      console.log(`| ${[what, ours, beside, goal, verdict].join(' | ')} |`);
    }
  console.log(
    `\nNode ${process.versions.node} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}, load ${load} at the start.`,
  );
  console.log('Dollars are arithmetic on list prices, from what was counted locally. None is from a bill.');
}

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
const scratch = mkdtempSync(join(tmpdir(), 'cdk-saga-bench-'));
printAll(scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
