import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { hexDigest } from '../contract/data/keys';

/** Safe as a file name, also where letter case is ignored. */
export function fileNameFor(text: string): string {
  return hexDigest(text).slice(0, 32);
}

/** A reader sees the old content or the new, never half of one. */
export function writeAtomically(path: string, content: string): void {
  fs.renameSync(draftOf(path, content), path);
}

/** False if the file is there already. Of several processes that try at once, one succeeds. */
export function writeIfAbsent(path: string, content: string): boolean {
  const draft = draftOf(path, content);
  try {
    fs.linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  } finally {
    fs.rmSync(draft);
  }
}

function draftOf(path: string, content: string): string {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.tmp`;
  fs.writeFileSync(draft, content);
  return draft;
}

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function readJson<T>(path: string): T | undefined {
  return unlessMissing(() => JSON.parse(fs.readFileSync(path, 'utf8')));
}
