import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { unlessMissing } from '../local/files';
import type { CallRecord } from '../model/ask';
import { CATEGORIES, PRIORITIES, RISKS } from './finding';

export const DEFAULT_STATE = '.saga';

export const findingSchema = z.object({
  id: z.string(),
  rule: z.string(),
  source: z.enum(['computed', 'model']),
  priority: z.enum(PRIORITIES),
  category: z.enum(CATEGORIES),
  steps: z.array(z.string()),
  description: z.string(),
  recommendation: z.string(),
  location: z.object({ file: z.string(), line: z.number(), column: z.number() }),
  basis: z.string(),
  cites: z.array(z.string()).optional(),
  isError: z.boolean().optional(),
});

const entrySchema = z.object({
  format: z.literal(1),
  at: z.iso.datetime(),
  /** Relative to the folder that holds the state, so that the log can move with a checkout. */
  file: z.string(),
  saga: z.string(),
  kind: z.enum(['saga', 'draft', 'prose']),
  version: z.string(),
  team: z.string().nullable(),
  risk: z.enum(RISKS),
  inputHash: z.string(),
  model: z.string().nullable(),
  /** The model gave every answer that findings come from. */
  hasModelFindings: z.boolean(),
  validationFailures: z.array(z.string()),
  calls: z.array(z.custom<CallRecord>()),
  decision: z.enum(['passed', 'blocked']),
  /** These two are absent in the entries of the first release. */
  blockers: z.array(z.string()).optional(),
  signOff: z.string().optional(),
  findings: z.array(findingSchema.extend({ status: z.string(), blocks: z.boolean() })),
});

export type LogEntry = z.infer<typeof entrySchema>;

function logPath(state: string): string {
  return join(state, 'reviews', 'log.jsonl');
}

export function loggedName(state: string, file: string): string {
  return relative(dirname(resolve(state)), resolve(file)).replaceAll(sep, '/');
}

/** The file that a logged name stands for. */
export function loggedFile(state: string, name: string): string {
  return resolve(dirname(resolve(state)), name);
}

export function appendToLog(state: string, entry: LogEntry): void {
  try {
    mkdirSync(dirname(logPath(state)), { recursive: true, mode: 0o700 });
    // The leading line break ends whatever a killed writer left half written.
    appendFileSync(logPath(state), `\n${JSON.stringify(entry)}\n`);
  } catch (error) {
    throw new SagaError(
      Errors.unwritableFile,
      `Cannot log the review in ${state}: ${messageOf(error)}. Name another folder with --state.`,
    );
  }
}

/** Oldest first. A line that cannot be read is counted, and spoils no other. */
export function readLog(state: string): { entries: LogEntry[]; unreadable: number } {
  const lines = (unlessMissing(() => readFileSync(logPath(state), 'utf8')) ?? '').split('\n').filter(Boolean);
  const entries = lines.flatMap((line) => {
    try {
      return [entrySchema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
  return { entries, unreadable: lines.length - entries.length };
}
