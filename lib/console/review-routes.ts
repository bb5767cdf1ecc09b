import { Hono } from 'hono';
import * as z from 'zod';
import { Errors, misuse, SagaError } from '../contract/errors';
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
import { applyGate } from '../review/gate';
import { readLog } from '../review/log';
import { bodyOf, parsed } from './requests';
import type { ConsoleSettings } from './settings';

export interface FindingView extends JudgedFinding {
  /** The decisions that can settle it. */
  readonly choices: readonly Decision['decision'][];
}

export interface ReviewView
  extends Pick<
    Review,
    'file' | 'saga' | 'version' | 'risk' | 'passed' | 'blockers' | 'signOff' | 'notes' | 'isUnreviewed'
  > {
  readonly findings: readonly FindingView[];
  readonly decisionsFile: string;
  /** Absent for a draft that does not compile. */
  readonly drawing?: SvgElement;
}

interface Standing {
  readonly review: Review;
  readonly drawing?: SvgElement;
}

const DECISIONS = ['acknowledged', 'follow-up', 'overridden'] as const;

const named = z.object({ file: z.string() });
const signed = named.extend({ version: z.string(), by: z.string().max(200), reason: z.string().max(2000) });
const decisionRequest = signed.extend({ finding: z.string(), decision: z.enum(DECISIONS), due: z.string().optional() });
const signOffRequest = signed.extend({ author: z.string().max(200).optional() });

function viewOf({ review, drawing }: Standing): ReviewView {
  const { file, saga, version, risk, passed, blockers, notes, isUnreviewed } = review;
  return {
    ...{ file, saga, version, risk, passed, blockers, notes, isUnreviewed, drawing },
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
  const known = new Map<string, { stamp: string; review: Promise<Review> }>();

  /** A review simulates the saga, so it is kept until the saga or the log changes. Decisions are applied each time. */
  async function standingOf(file: string): Promise<Standing> {
    if (!files.includes(file)) throw misuse(`${file} was not named when the console was started: saga console FILE.`);
    const design = loadDesign(file);
    const stamp = `${design.version} ${readLog(state).entries.length}`;
    let kept = known.get(file);
    if (kept?.stamp !== stamp) {
      kept = { stamp, review: currentReview(file, { state }) };
      known.set(file, kept);
      kept.review.catch(() => known.delete(file));
    }
    const review = await kept.review;
    return {
      review: { ...review, ...applyGate(review, review.findings, readDecisions(file), Date.now()) },
      drawing: design.saga && toDrawing(design.saga.manifest),
    };
  }

  async function reviewSeen({ file, version }: z.infer<typeof signed>): Promise<Review> {
    const { review } = await standingOf(file);
    if (review.version === version) return review;
    throw new SagaError(
      Errors.refused,
      `${file} has changed since you read its review, so nothing was recorded. Read it again.`,
    );
  }

  routes.get('/review', async (context) =>
    context.json(viewOf(await standingOf(parsed(named, context.req.query()).file))),
  );

  routes.post('/review/decide', async (context) => {
    const request = await bodyOf(context, decisionRequest);
    return context.json(await decideFinding(await reviewSeen(request), request));
  });

  routes.post('/review/sign-off', async (context) => {
    const request = await bodyOf(context, signOffRequest);
    return context.json(await signOff(await reviewSeen(request), request));
  });

  routes.get('/review/history', (context) => context.json(reviewHistory({ state, files })));

  return routes;
}
