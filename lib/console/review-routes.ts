import { Hono } from 'hono';
import * as z from 'zod';
import { SagaError } from '../contract/errors';
import { type SvgElement, toDrawing } from '../graph';
import {
  currentReview,
  type Decision,
  decideFinding,
  decisionsPath,
  type JudgedFinding,
  type Review,
  reviewHistory,
  signOff,
  unfitBecause,
} from '../review';
import { readDecisions } from '../review/decisions-file';
import { loadDesign } from '../review/design';
import { dayOf } from '../review/gate';
import { readLog } from '../review/log';
import { REFUSED } from '../runtime/decisions';
import { bodyOf, parsed } from './requests';
import type { ConsoleSettings } from './settings';

export interface FindingView extends JudgedFinding {
  /** The decisions that can settle it. */
  readonly choices: readonly Decision['decision'][];
}

export interface ReviewView
  extends Pick<Review, 'file' | 'saga' | 'version' | 'risk' | 'passed' | 'blockers' | 'signOff' | 'notes'> {
  readonly findings: readonly FindingView[];
  readonly decisionsFile: string;
  /** Absent for a draft that does not compile. */
  readonly drawing?: SvgElement;
}

interface Standing {
  readonly review: Review;
  readonly view: ReviewView;
}

const DECISIONS = ['acknowledged', 'follow-up', 'overridden'] as const;

const named = z.object({ file: z.string() });
const signed = named.extend({ version: z.string(), by: z.string().max(200), reason: z.string().max(2000) });
const decisionRequest = signed.extend({ finding: z.string(), decision: z.enum(DECISIONS), due: z.string().optional() });
const signOffRequest = signed.extend({ author: z.string().max(200).optional() });

function viewOf(review: Review, drawing: SvgElement | undefined): ReviewView {
  const { file, saga, version, risk, passed, blockers, notes } = review;
  return {
    ...{ file, saga, version, risk, passed, blockers, notes, drawing },
    signOff: review.signOff,
    decisionsFile: decisionsPath(file),
    findings: review.findings.map((finding) => ({
      ...finding,
      choices: DECISIONS.filter((decision) => !unfitBecause(finding, decision)),
    })),
  };
}

export function reviewRoutes({ files, state }: ConsoleSettings): Hono {
  const routes = new Hono();
  const known = new Map<string, { stamp: string; standing: Promise<Standing> }>();

  /** A review simulates the saga, so it is made again only when something that it rests on has changed. */
  function standingOf(file: string): Promise<Standing> {
    if (!files.includes(file))
      throw new SagaError('Saga.Usage', `${file} was not named when the console was started: saga console FILE.`);
    const design = loadDesign(file);
    const stamp = JSON.stringify([
      design.version,
      readDecisions(file),
      readLog(state).entries.length,
      dayOf(Date.now()),
    ]);
    const earlier = known.get(file);
    if (earlier?.stamp === stamp) return earlier.standing;
    const standing = currentReview(file, { state }).then((review) => ({
      review,
      view: viewOf(review, design.saga && toDrawing(design.saga.manifest)),
    }));
    known.set(file, { stamp, standing });
    standing.catch(() => known.delete(file));
    return standing;
  }

  async function reviewSeen({ file, version }: z.infer<typeof signed>): Promise<Review> {
    const { review } = await standingOf(file);
    if (review.version === version) return review;
    throw new SagaError(
      REFUSED,
      `${file} has changed since you read its review, so nothing was recorded. Read it again.`,
    );
  }

  routes.get('/review', async (context) =>
    context.json((await standingOf(parsed(named, context.req.query()).file)).view),
  );

  routes.post('/review/decide', async (context) => {
    const request = await bodyOf(context, decisionRequest);
    return context.json(await decideFinding(await reviewSeen(request), request));
  });

  routes.post('/review/sign-off', async (context) => {
    const request = await bodyOf(context, signOffRequest);
    return context.json(await signOff(await reviewSeen(request), request));
  });

  routes.get('/review/history', (context) => context.json(reviewHistory({ state })));

  return routes;
}
