import { execFileSync } from 'node:child_process';
import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { Errors, misuse, SagaError } from '../contract/errors';
import { suggest } from '../spec/diagnostic';
import { changeDecisions, type Decision, type SignOff } from './decisions-file';
import { loadDesign } from './design';
import { dayOf, decidersOf, isSamePerson, unfitBecause } from './gate';
import type { Review } from './review';

interface Signed {
  readonly by: string;
  readonly reason: string;
}

export interface DecisionRequest extends Signed {
  readonly finding: string;
  /** `acknowledged`: true, and accepted. `overridden`: wrong. `follow-up`: to be mended by `due`. */
  readonly decision: Decision['decision'];
  /** YYYY-MM-DD; the follow-up holds through that day, UTC. */
  readonly due?: string;
}

export interface SignOffRequest extends Signed {
  /** @default who last changed the saga's file, according to git */
  readonly author?: string;
}

function refusal(message: string): SagaError {
  return new SagaError(Errors.refused, message);
}

function signed(review: Review, { by, reason }: Signed, nowMs: number): Signed & { at: string } {
  if (!by?.trim()) throw misuse('A decision needs the name of the reviewer who makes it.');
  if (!reason?.trim()) throw misuse('A decision needs a reason. Say why, in a few words.');
  if (loadDesign(review.file).version !== review.version)
    throw refusal(`${review.file} has changed since this review. Review it again, and then decide.`);
  return { by: by.trim(), reason: reason.trim(), at: new Date(nowMs).toISOString() };
}

function dueDate(due: string | undefined, nowMs: number): string {
  if (!z.iso.date().safeParse(due).success)
    throw misuse(
      `A follow-up needs a due date written like ${dayOf(nowMs)}${due ? `, and got ${JSON.stringify(due)}` : ''}.`,
    );
  if ((due as string) < dayOf(nowMs)) throw misuse(`${due} has passed. Give today's date or a later one.`);
  return due as string;
}

function decisionOn(review: Review, request: DecisionRequest, nowMs: number): Decision {
  const wanted = request.finding;
  const finding = review.findings.find(({ id }) => id === wanted);
  if (!finding) {
    const ids = review.findings.map(({ id }) => id);
    throw misuse(`${review.file} has no finding "${wanted}". ${suggest(wanted, ids, 'It has none at all.')}`);
  }
  const { decision: kind } = request;
  if (!['acknowledged', 'overridden', 'follow-up'].includes(kind))
    throw misuse('A decision is "acknowledged", "overridden" or "follow-up".');
  const unfit = unfitBecause(finding, kind);
  if (unfit) throw refusal(`${finding.id} ${unfit}.`);
  return {
    finding: finding.id,
    ...(kind === 'follow-up' ? { decision: kind, due: dueDate(request.due, nowMs) } : { decision: kind }),
    ...signed(review, request, nowMs),
    description: finding.description,
    basis: finding.basis,
  };
}

/** Records a reviewer's decision about findings of a review, in the file beside the saga: for all of them, or for none. */
export async function decideFindings(
  review: Review,
  requests: readonly DecisionRequest[],
  nowMs = Date.now(),
): Promise<Decision[]> {
  const made = requests.map((request) => decisionOn(review, request, nowMs));
  await changeDecisions(review.file, (known) => ({ ...known, decisions: [...known.decisions, ...made] }));
  return made;
}

export async function decideFinding(review: Review, request: DecisionRequest, nowMs = Date.now()): Promise<Decision> {
  return (await decideFindings(review, [request], nowMs))[0] as Decision;
}

/** The last commit's author; for a change that is not committed, whoever would commit it. */
function gitAuthor(path: string): string | undefined {
  const git = (...args: string[]): string =>
    execFileSync('git', ['--literal-pathspecs', ...args], {
      cwd: dirname(path),
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    }).trim();
  try {
    const isChanged = git('status', '--porcelain', '--', basename(path)) !== '';
    const person = isChanged
      ? git('var', 'GIT_AUTHOR_IDENT')
      : git('log', '-1', '--format=%an <%ae>', '--', basename(path));
    return /^.*>/.exec(person)?.[0];
  } catch {
    // No git, or no repository.
    return undefined;
  }
}

/** Records a second person's sign-off of this version of a saga. */
export async function signOff(review: Review, request: SignOffRequest, nowMs = Date.now()): Promise<SignOff> {
  const signature = signed(review, request, nowMs);
  const author = request.author?.trim() || gitAuthor(review.file);
  if (!author)
    throw misuse(`Git does not say who wrote ${review.file}. Name the author, as in --author ana@example.com.`);
  if (isSamePerson(signature.by, author))
    throw refusal(`${signature.by} wrote this saga. A second person must sign it off.`);
  if (decidersOf(review.findings).some((decider) => isSamePerson(signature.by, decider)))
    throw refusal(`${signature.by} let one of its findings pass. A second person must sign it off.`);
  const open = review.findings.filter(({ blocks }) => blocks).map(({ id }) => id);
  if (open.length > 0) throw refusal(`Settle what blocks the review first: ${open.join(', ')}.`);
  const entry = { version: review.version, author, ...signature };
  await changeDecisions(review.file, (known) => ({ ...known, signOffs: [...known.signOffs, entry] }));
  return entry;
}
