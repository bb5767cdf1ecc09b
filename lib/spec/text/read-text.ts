import { closeSync, openSync, readSync } from 'node:fs';
import { Errors, SagaError } from '../../contract/errors';
import { MAX_FILE_BYTES } from '../limits';

export const UNREADABLE_FILE = Errors.unreadableFile;
export const STANDARD_INPUT = 0;

const NOT_TEXT = 'It is not UTF-8 text, nor UTF-16 with a byte order mark. Save it as UTF-8.';
const NO_FILE = 'There is no such file. Check the path.';
const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: NO_FILE,
  ENOTDIR: NO_FILE,
  ENAMETOOLONG: NO_FILE,
  ERR_INVALID_ARG_VALUE: NO_FILE,
  EISDIR: 'It is a folder. Name a file in it.',
  EACCES: 'It may not be read. Check its permissions.',
  ERR_ENCODING_INVALID_ENCODED_DATA: NOT_TEXT,
};
const RETRY_MS = 10;

/** A pipe has no size to ask for, so the limit is kept while reading. */
function readAtMost(descriptor: number, maxBytes: number): Buffer {
  const bytes = Buffer.allocUnsafe(maxBytes + 1);
  for (let length = 0; length <= maxBytes; ) {
    try {
      const count = readSync(descriptor, bytes, length, bytes.length - length, null);
      if (count === 0) return bytes.subarray(0, length);
      length += count;
    } catch (error) {
      // Standard input may be a pipe that does not block, whose writer is not yet done.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
  throw new Error(`It is larger than the limit of ${maxBytes} bytes.`);
}

/** The text of a file as editors and PowerShell save it: UTF-8, or UTF-16 with a byte order mark. */
export function readText(path: string | typeof STANDARD_INPUT, maxBytes = MAX_FILE_BYTES): string {
  let opened: number | undefined;
  try {
    opened = path === STANDARD_INPUT ? undefined : openSync(path, 'r');
    const bytes = readAtMost(opened ?? STANDARD_INPUT, maxBytes);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (text.includes('\0')) throw new Error(NOT_TEXT);
    return text;
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    const name = path === STANDARD_INPUT ? 'standard input' : path;
    throw new SagaError(UNREADABLE_FILE, `Cannot read ${name}. ${FILE_PROBLEMS[code] ?? message}`);
  } finally {
    if (opened !== undefined) closeSync(opened);
  }
}
