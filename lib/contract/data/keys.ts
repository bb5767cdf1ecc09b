import * as crypto from 'node:crypto';

/** 43 URL-safe characters that stand for the parts, which cannot run into each other. */
export function digest(...parts: readonly (string | number)[]): string {
  const text = JSON.stringify(parts);
  // The one-call form is twice as quick, and came with Node 20.12.
  return crypto.hash?.('sha256', text, 'base64url') ?? crypto.createHash('sha256').update(text).digest('base64url');
}

/** The same on every attempt and in every round. `generation` grows only when an undone step is retried. */
export function stepKey(scope: string, run: string, path: string, generation: number): string {
  return digest(scope, run, path, generation);
}

/** Names under which a request carries its own key, such as ClientToken or X-Request-Id, and so names nothing by it. */
export function isTokenName(name: string): boolean {
  return /idempoten|(client|request)[-_]?token|dedup|request[-_]?id|nonce|correlation|trace/i.test(name);
}

/** A repeated undo (after `settle`, or a late effect) is a new pass, or its target would take it for a duplicate. */
export function undoKey(undoneKey: string, action: string, pass: number): string {
  return digest(undoneKey, action, pass);
}

/** For where letter case is ignored, or a person types it. */
export function hexDigest(...parts: readonly string[]): string {
  return Buffer.from(digest(...parts), 'base64url').toString('hex');
}
