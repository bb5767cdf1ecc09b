import { isUtf8 } from 'node:buffer';
import { MAX_VALUE_BYTES } from '../contract/limits';
import { parseOutsideJson } from '../runtime/core/outside-json';

/** Stops just past what the ledger keeps, so an endless answer costs no memory and is still seen to be too large. */
export async function readBounded(stream: AsyncIterable<Uint8Array>, limit = MAX_VALUE_BYTES): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(chunks, Math.min(size, limit + 1));
}

export function bytesAsJson(bytes: Uint8Array): string | { $base64: string } {
  const buffer = Buffer.from(bytes);
  return isUtf8(buffer) ? buffer.toString() : { $base64: buffer.toString('base64') };
}

/** What the bytes say as JSON, or else the bytes themselves. None at all are null. */
export function parseBytes(bytes: Uint8Array): unknown {
  if (bytes.length === 0) return null;
  if (bytes.length > MAX_VALUE_BYTES) return bytesAsJson(bytes.subarray(0, MAX_VALUE_BYTES + 1));
  try {
    return parseOutsideJson(new TextDecoder().decode(bytes));
  } catch {
    return bytesAsJson(bytes);
  }
}
