// Prints the table of docs/performance.md. `npm run bench -- check coldStart` measures only those.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { installInto } from './project';
import { MEASURES } from './rows';

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES);
if (!names.every((name) => name in MEASURES)) {
  console.error(`Choose from: ${Object.keys(MEASURES).join(', ')}.`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), 'cdk-saga-bench-'));
const load = loadavg()[0]?.toFixed(1);
try {
  const project = installInto(scratch);
  console.log('| | cdk-saga | Beside | Goal | Met |\n|---|---|---|---|---|');
  for (const name of names)
    for (const { what, ours, beside, goal, isMet } of MEASURES[name]?.(project) ?? [])
      console.log(`| ${[what, ours, beside, goal, isMet ? 'yes' : '**no**'].join(' | ')} |`);
  console.log(
    `\nNode ${process.versions.node} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}, load ${load} at the start.`,
  );
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
