import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { type Recording, recording, replay } from './replay';

const recordings = z.array(recording).min(1, 'There are no cases in it.');

function read(file: string): Recording[] {
  const parsed = recordings.safeParse(JSON.parse(readFileSync(file, 'utf8')));
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return parsed.data;
}

/** Replays the recordings in `files`, prints each difference and the tally, and gives the exit code. */
export async function reportConformance(files: readonly string[], print: (line: string) => void): Promise<number> {
  if (files.length === 0) {
    print('Name a file of recorded executions: npm run conformance -- FILE');
    return 2;
  }
  const cases: Recording[] = [];
  for (const file of files) {
    try {
      cases.push(...read(file));
    } catch (error) {
      print(`Cannot use ${file}: ${(error as Error).message}\nSee docs/verification.md for the format.`);
      return 2;
    }
  }
  let failed = 0;
  for (const each of cases) {
    const differences = await replay(each);
    if (differences.length === 0) continue;
    failed++;
    print([`FAIL ${each.id}`, ...differences].join('\n  '));
  }
  print(`${cases.length - failed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}
