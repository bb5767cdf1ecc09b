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

export function unreadable(name: string, error: unknown): SagaError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new SagaError(Errors.unreadableFile, `Cannot read ${name}. ${FILE_PROBLEMS[code] ?? message}`);
}

function checkSize(size: number, maxBytes: number): void {
  if (size > maxBytes) throw new Error(`It is larger than the limit of ${maxBytes} bytes.`);
}

/** Text as editors and PowerShell save it: UTF-8, or UTF-16 with a byte order mark. */
export function textOf(bytes: Uint8Array, maxBytes = MAX_FILE_BYTES): string {
  checkSize(bytes.length, maxBytes);
  const text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  if (text.includes('\0')) throw new Error(NOT_TEXT);
  return text;
}

export function readText(path: string, maxBytes = MAX_FILE_BYTES): string {
  try {
    checkSize(statSync(path).size, maxBytes);
    return textOf(readFileSync(path), maxBytes);
  } catch (error) {
    throw unreadable(path, error);
  }
}
