import { isAmong } from '../contract/data/person';
import { messageOf } from '../contract/errors';
import { MAX_MESSAGE_CHARS } from '../contract/limits';
import type { Actor } from '../ledger/facts';
import { findRun, type Run } from '../runtime/core/run';
import type { Backend } from '../runtime/operate/backend';
import { currentRun } from '../runtime/operate/backend';
import { oneLine, type Section } from '../view/brief';
import { type GateBrief, IF_YOU_APPROVE } from '../view/gate-brief';
import type { GivenAnswer } from '../view/gate-ending';
import { MaskedRun } from '../view/masked-run';
import { answerGate } from './answer';
import { approvalsMissing, endedPage, plainPage, UNKNOWN_LINK } from './ending-pages';
import { findLink, type Link } from './links';
import { membersOf } from './notifier';
import { type DecisionForm, MAX_NAME_CHARS, type Page, type PageResponse, renderPage } from './page';

export interface LinkRequest {
  readonly method: string;
  /** Its last segment is the link's secret. */
  readonly path: string;
  /** Of a POST: the form, URL-encoded. */
  readonly body?: string;
  /** The reader is at this computer, and so may be told what went wrong on it. */
  readonly isLocal?: boolean;
}

export type LinkBackend = Pick<Backend, 'sagas' | 'act' | 'current'>;

interface Visit {
  readonly run: Run;
  readonly link: Link;
  readonly masked: MaskedRun;
}

const METHODS = ['GET', 'HEAD', 'POST'];
const MAX_BODY_CHARS = 20_000;

const NO_LONGER_ASKED = plainPage(
  403,
  'Link withdrawn',
  'You are no longer among the approvers',
  'Nothing was changed. Someone who is in the group now must decide.',
);
const TROUBLE = plainPage(
  503,
  'Something went wrong',
  'The request could not be finished',
  'Open the link again in a moment. It shows whether a decision has been recorded, and trying twice does no harm.',
);

async function visitOf(backend: LinkBackend, found: Run, link: Link): Promise<Visit> {
  const run = await currentRun(backend, found);
  return { run, link, masked: await MaskedRun.read(run) };
}

/** The gate must not have ended. */
function questionOf({ masked, link }: Visit): GateBrief {
  return masked.questions(link)[0] as GateBrief;
}

function isStillAsked({ run, link, masked }: Visit): boolean {
  return !link.approver || isAmong(membersOf(run, masked.groupAt(link)), link.approver);
}

function openPage(visit: Visit, refusal?: { status: number; why: string; typed: DecisionForm['typed'] }): Page {
  const { approver } = visit.link;
  const question = questionOf(visit);
  const { options, quorum, approvedBy, ...brief } = question;
  const hasVoted = approver !== undefined && isAmong(approvedBy, approver);
  const missing = quorum - approvedBy.length;
  const bar = visit.masked.barToApproving(visit.link, approver);
  const notes: Section[] = [];
  if (refusal) notes.push({ heading: 'Your answer was not recorded', lines: [refusal.why], isWarning: true });
  else if (bar) notes.push({ heading: 'You can only reject here', lines: [bar], isWarning: true });
  // With none missing, the last vote was stored and its decision was not; approving again makes it.
  const isWaiting = hasVoted && missing > 0;
  const waiting = { topic: 'Your approval is recorded', title: approvalsMissing(question) };
  const offered = options.filter(({ choice }) => choice !== 'approve' || !(bar || isWaiting));
  const sections = brief.sections.map((section) =>
    isWaiting && section.heading === IF_YOU_APPROVE ? { ...section, heading: 'What happens next' } : section,
  );
  const stage = isWaiting ? 'voted' : missing > 1 && !bar ? 'voting' : 'deciding';
  return {
    status: refusal?.status ?? 200,
    tone: isWaiting ? 'good' : 'ask',
    brief: { ...brief, ...(isWaiting && waiting), sections: [...notes, ...sections] },
    form: offered.length > 0 ? { options: offered, approver, stage, typed: refusal?.typed } : undefined,
  };
}

function formIn(body: string, { approver }: Link): { name: string; comment: string; given: GivenAnswer } {
  const form = new URLSearchParams(body.slice(0, MAX_BODY_CHARS));
  const name = oneLine((form.get('name') ?? '').trim(), MAX_NAME_CHARS);
  const comment = (form.get('comment') ?? '').replaceAll('\r\n', '\n').trim();
  // Two choices make none.
  const choice = form.getAll('choice').join();
  return { name, comment, given: approver ? { by: approver, choice } : { by: name, unverified: true, choice } };
}

async function post(backend: LinkBackend, visit: Visit, body: string): Promise<Page> {
  const { run, link } = visit;
  const { name, comment, given } = formIn(body, link);
  const refuse = (status: number, why: string): Page => openPage(visit, { status, why, typed: { name, comment } });
  if (body.length > MAX_BODY_CHARS || comment.length > MAX_MESSAGE_CHARS) {
    return refuse(413, `A comment can have ${MAX_MESSAGE_CHARS} characters. Shorten it, and answer again.`);
  }
  const { options } = questionOf(visit);
  if (options.length === 0) return refuse(409, 'No answer is open here. An operator must resolve the step.');
  const option = options.find(({ choice }) => choice === given.choice);
  if (!option) return refuse(400, `Choose ${options.map(({ label }) => label).join(' or ')} below.`);
  if (!link.approver && !name) return refuse(400, 'Enter your name, and answer again.');

  const { choice: _choice, ...who } = given;
  const actor: Actor = { ...who, via: 'link', reason: comment || undefined };
  const answered = await backend.act(run, (acting) => answerGate(acting, link, option.choice, actor));
  if (answered.result === 'refused') return refuse(403, answered.why);
  const after = await visitOf(backend, run, link);
  const ending = after.masked.ending(link);
  return ending ? endedPage(ending, given) : openPage(after);
}

async function pageFor(backend: LinkBackend, { method, path, body = '', isLocal }: LinkRequest): Promise<Page> {
  const secret = path.slice(path.lastIndexOf('/') + 1);
  for (const ports of await backend.sagas()) {
    try {
      const link = await findLink(ports, secret);
      if (!link) continue;
      const visit = await visitOf(backend, await findRun(ports, link.run), link);
      if (!isStillAsked(visit)) return NO_LONGER_ASKED;
      const ending = visit.masked.ending(link);
      if (ending) return endedPage(ending, method === 'POST' ? formIn(body, link).given : undefined);
      return await (method === 'POST' ? post(backend, visit, body) : openPage(visit));
    } catch (error) {
      ports.log({ event: 'link-failed', message: messageOf(error) });
      const cause = { heading: 'What went wrong', lines: messageOf(error).split('\n'), isWarning: true };
      return isLocal
        ? { ...TROUBLE, brief: { ...TROUBLE.brief, sections: [cause, ...TROUBLE.brief.sections] } }
        : TROUBLE;
    }
  }
  return UNKNOWN_LINK;
}

/** Serves the page behind a mailed link. Only a POST writes anything, because mail scanners fetch every link. */
export async function handleLink(backend: LinkBackend, request: LinkRequest): Promise<PageResponse> {
  const method = request.method.toUpperCase();
  if (!METHODS.includes(method)) {
    const refused = renderPage(
      plainPage(405, 'Not allowed', 'This page cannot do that', 'Open the link in a browser.'),
    );
    return { ...refused, headers: { ...refused.headers, allow: METHODS.join(', ') } };
  }
  const response = renderPage(await pageFor(backend, { ...request, method }));
  return method === 'HEAD' ? { ...response, body: '' } : response;
}
