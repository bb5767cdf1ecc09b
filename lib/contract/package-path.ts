import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A folder that ships with the code: found from a checkout, from `dist`, and from a Lambda's bundle. */
export function packagePath(name: string): string {
  for (let folder = __dirname; ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return join(folder, name);
    if (folder === dirname(folder)) throw new Error(`cdk-saga's "${name}" is missing. Install the package again.`);
  }
}
