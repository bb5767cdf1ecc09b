import { digest } from '../../contract/data/keys';

/** Ids are 64-bit integers, as many services give them: too long for a JavaScript number. */
const ID = /73\d{17}/g;

/** The id that a service gives to what it made for a key. It is odd, so any rounding makes another id of it. */
export function idFor(key: string): string {
  const bits = Buffer.from(digest(key), 'base64url').readBigUInt64BE();
  return `${(7_310_000_000_000_000_000n + (bits % 10n ** 16n)) | 1n}`;
}

export function idsIn(text: string): string[] {
  return text.match(ID) ?? [];
}

/** An answer as the JSON that an HTTP service sends, with its ids as numbers. */
export function withNumericIds(answer: unknown): string {
  return JSON.stringify(answer).replace(new RegExp(`"(${ID.source})"`, 'g'), '$1');
}
