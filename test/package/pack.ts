import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY, run } from './shell';

/** The last commit, as a repository of its own and as the tarball that `npm pack` makes of it. */
export function packInto(scratch: string): { clone: string; tarball: string } {
  const clone = join(scratch, 'clone');
  // Not `git clone`, which has no branch to offer where HEAD is detached, as it is in CI.
  run(scratch, 'git', 'init', '--quiet', clone);
  run(clone, 'git', 'fetch', '--quiet', '--update-shallow', REPOSITORY, 'HEAD');
  run(clone, 'git', 'checkout', '--quiet', '-B', 'trial', 'FETCH_HEAD');
  symlinkSync(join(REPOSITORY, 'node_modules'), join(clone, 'node_modules'));
  run(clone, 'npm', 'pack', '--pack-destination', scratch);
  return { clone, tarball: join(scratch, readdirSync(scratch).find((name) => name.endsWith('.tgz')) as string) };
}
