import * as z from 'zod';
import { misuse } from '../../contract/errors';
import {
  currentReview,
  type Decision,
  decideFindings,
  decisionsPath,
  type Finding,
  type Review,
  signOff,
} from '../../review';
import { loadDesign } from '../../review/design';
import { findingSchema } from '../../review/log';
import { readText } from '../../spec/text/read-text';
import { jsonArgument } from '../inputs';
import { type Output, plainText } from '../output';

export interface DecisionFlags {
  readonly by: string;
  readonly reason: string;
  readonly override?: boolean;
  readonly due?: string;
  readonly author?: string;
  readonly from?: string;
  readonly input?: string;
  readonly budget?: number;
  readonly state?: string;
}

const MAX_REPORT_BYTES = 64 * 1024 * 1024;
const reportSchema = z.object({ reviews: z.array(z.object({ saga: z.string(), findings: z.array(findingSchema) })) });

function findingsIn(report: string, file: string): Finding[] {
  const text = readText(report, MAX_REPORT_BYTES);
  let reviews: z.infer<typeof reportSchema>['reviews'];
  try {
    ({ reviews } = reportSchema.parse(JSON.parse(text)));
  } catch {
    throw misuse(`${report} is not a review's JSON report. Write one with "saga review --out review.json".`);
  }
  const { name } = loadDesign(file);
  const own = reviews.filter(({ saga }) => saga === name);
  if (own.length === 0) throw misuse(`${report} has no review of "${name}". Name the report that has.`);
  return own.flatMap(({ findings }) => findings);
}

async function standing(file: string, { from, input, budget, state }: DecisionFlags): Promise<Review> {
  return currentReview(file, {
    state,
    budget,
    input: input === undefined ? undefined : await jsonArgument('--input', input),
    reported: from === undefined ? undefined : findingsIn(from, file),
  });
}

function recorded(file: string): string {
  return `Recorded in ${plainText(decisionsPath(file))}. Commit it with the saga.`;
}

export async function acknowledge(
  file: string,
  findings: readonly string[],
  flags: DecisionFlags,
  output: Output,
): Promise<void> {
  const { by, reason, due, override } = flags;
  const decision = override ? 'overridden' : due === undefined ? 'acknowledged' : 'follow-up';
  const requests = [...new Set(findings)].map((finding) => ({ finding, decision, due, by, reason }) as const);
  const decisions = await decideFindings(await standing(file, flags), requests);
  const lineOf = (each: Decision): string =>
    plainText(`${each.finding}: ${each.decision}${'due' in each ? ` due ${each.due}` : ''}, by ${each.by}.`);
  output.result({ file: decisionsPath(file), decisions }, () => [...decisions.map(lineOf), recorded(file)].join('\n'));
}

export async function signOffFile(file: string, flags: DecisionFlags, output: Output): Promise<void> {
  const review = await standing(file, flags);
  const entry = await signOff(review, flags);
  const line = plainText(
    `Version ${entry.version} of ${review.saga}, written by ${entry.author}, is signed off by ${entry.by}.`,
  );
  output.result({ file: decisionsPath(file), signOff: entry }, () => `${line}\n${recorded(file)}`);
}
