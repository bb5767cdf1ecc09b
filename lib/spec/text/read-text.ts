import { readFileSync, statSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Errors, SagaError } from '../../contract/errors';
import { MAX_FILE_BYTES } from '../limits';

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

function checkSize(size: number, maxBytes: number): void {
  if (size > maxBytes) throw new Error(`It is larger than the limit of ${maxBytes} bytes.`);
}

/** Text as editors and PowerShell save it: UTF-8, or UTF-16 with a byte order mark. */
export function textOf(name: string, read: () => Uint8Array, maxBytes = MAX_FILE_BYTES): string {
  try {
    const bytes = read();
    checkSize(bytes.length, maxBytes);
    const text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
    if (text.includes('\0')) throw new Error(NOT_TEXT);
    return text;
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new SagaError(Errors.unreadableFile, `Cannot read ${name}. ${FILE_PROBLEMS[code] ?? message}`);
  }
}

export function readText(path: string, maxBytes = MAX_FILE_BYTES): string {
  const read = (): Buffer => {
    checkSize(statSync(path).size, maxBytes);
    return readFileSync(path);
  };
  return textOf(path, read, maxBytes);
}
