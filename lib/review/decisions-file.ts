import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { lock } from 'proper-lockfile';
import * as z from 'zod';
import { messageOf, SagaError } from '../contract/errors';
import { writeAtomically } from '../local/files';
import { readText } from '../spec/text/read-text';

const FORMAT = 1;
const MAX_BYTES = 16 * 1024 * 1024;

const words = z.string().regex(/\S/, 'This must not be empty');
const signed = { by: words, reason: words, at: z.iso.datetime() };
const about = { finding: words, basis: words, description: z.string().optional(), ...signed };

const decisionSchema = z.discriminatedUnion('decision', [
  z.object({ decision: z.enum(['acknowledged', 'overridden']), ...about }),
  z.object({ decision: z.literal('follow-up'), due: z.iso.date(), ...about }),
]);
const signOffSchema = z.object({ version: words, author: words, ...signed });
const fileSchema = z.object({
  format: z.literal(FORMAT),
  decisions: z.array(decisionSchema),
  signOffs: z.array(signOffSchema),
});

export type Decision = z.infer<typeof decisionSchema>;
export type SignOff = z.infer<typeof signOffSchema>;
/** Entries are only ever added; the latest one about a finding counts. */
export type Decisions = z.infer<typeof fileSchema>;

/** `saga.review.json` for `saga.yaml`. It is committed with the saga. */
export function decisionsPath(sagaPath: string): string {
  return `${sagaPath.slice(0, sagaPath.length - extname(sagaPath).length)}.review.json`;
}

export function readDecisions(sagaPath: string): Decisions {
  const path = decisionsPath(sagaPath);
  if (!existsSync(path)) return { format: FORMAT, decisions: [], signOffs: [] };
  const unusable = (why: string): SagaError => new SagaError('Saga.InvalidDecisions', `Cannot use ${path}. ${why}`);
  const text = readText(path, MAX_BYTES);
  let value: { format?: unknown } | null;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw unusable(`It is not JSON: ${messageOf(error)}. After a merge conflict, keep the entries of both sides.`);
  }
  if (typeof value?.format === 'number' && value.format > FORMAT)
    throw unusable(`It has format ${value.format}, and this version reads ${FORMAT}. Upgrade cdk-saga.`);
  const { data, error } = fileSchema.safeParse(value);
  if (data) return data;
  const [issue] = error.issues;
  throw unusable(
    `At ${issue?.path.join('.') || 'its top'}: ${issue?.message}. Mend it, or restore it from version control.`,
  );
}

/** Locked, since the console and a command may decide at the same moment. */
export async function changeDecisions(sagaPath: string, change: (known: Decisions) => Decisions): Promise<void> {
  const path = decisionsPath(sagaPath);
  const release = await lock(path, { realpath: false, retries: { retries: 30, minTimeout: 20, maxTimeout: 500 } });
  try {
    writeAtomically(path, `${JSON.stringify(change(readDecisions(sagaPath)), null, 2)}\n`);
  } finally {
    await release();
  }
}
