import { Hono } from 'hono';
import * as z from 'zod';
import { listMail } from '../approvals';
import type { BulkVerb } from '../client/bulk/verbs';
import { Errors, SagaError } from '../contract/errors';
import type { Ports } from '../runtime/core/ports';
import type { Run } from '../runtime/core/run';
import { currentRun, locateRun, sagaNameOf, sagasNamed } from '../runtime/operate/backend';
import { MaskedRun } from '../view/masked-run';
import type { RunPage } from '../view/search';
import { actorOf, actorRequest } from './actors';
import type { BulkActs, BulkProgress } from './bulk/bulk-acts';
import { verbsFor } from './bulk/offered';
import { countInbox, type InboxView, inboxView } from './inbox-view';
import { type Carried, carryOut, intentSchema, runsToForget } from './intents';
import { previewOf } from './preview';
import { bodyOf, parsed } from './requests';
import { listRuns } from './run-list';
import { filterOf, runQuery } from './run-query';
import { viewOf } from './run-view';
import type { ConsoleSettings } from './settings';

/** What every page shows around itself. */
export interface Overview {
  readonly stack?: string;
  readonly source: string;
  readonly operator: string;
  readonly sagas: readonly string[];
  readonly inbox: number;
  /** The sagas whose design reviews can be shown. */
  readonly files: readonly string[];
  readonly bulk?: BulkProgress;
}

export interface RunsView extends RunPage {
  /** What may be done to all the runs of the filter. */
  readonly verbs: readonly BulkVerb[];
}

const SHOWN_MAILS = 100;

const runAddress = z.object({ saga: z.string().min(1), run: z.string().min(1).max(512) });

const actRequest = runAddress.extend({ intent: intentSchema, ...actorRequest.shape });

const listRequest = runQuery.extend({ text: z.string().trim().max(512).optional(), after: z.string().optional() });

export function runRoutes(settings: ConsoleSettings, bulkActs: BulkActs): Hono {
  const { backend, sweeper, stack, state, operator, saga: only, files } = settings;
  const routes = new Hono();
  const shown = (saga?: string): Promise<Ports[]> => sagasNamed(backend, only ?? saga);
  const runAt = async (id: string, saga: string): Promise<Run> =>
    currentRun(backend, await locateRun(backend, id, saga));

  routes.get('/overview', async (context) => {
    const sagas = await shown();
    const inbox = (await countInbox(sagas)) + (sweeper?.stalled.length ?? 0);
    return context.json({
      stack,
      source: stack ?? state,
      operator,
      sagas: sagas.map(sagaNameOf),
      inbox,
      files,
      bulk: bulkActs.progress,
    } satisfies Overview);
  });

  routes.get('/inbox', async (context) =>
    context.json({ ...(await inboxView(backend, await shown())), stalled: sweeper?.stalled } satisfies InboxView),
  );

  routes.get('/runs', async (context) => {
    const { text, after, ...query } = parsed(listRequest, context.req.query());
    const filter = filterOf(query);
    const page = await listRuns(await shown(query.saga), { ...filter, text, after });
    return context.json({ ...page, verbs: verbsFor(filter) } satisfies RunsView);
  });

  routes.get('/run', async (context) => {
    const { saga, run } = parsed(runAddress, context.req.query());
    return context.json(await viewOf(await runAt(run, saga)));
  });

  routes.post('/preview', async (context) => {
    const request = await bodyOf(context, actRequest);
    const run = await runAt(request.run, request.saga);
    return context.json(await previewOf(backend, run, request.intent, actorOf(settings, request)));
  });

  routes.post('/act', async (context) => {
    const request = await bodyOf(context, actRequest.extend({ basis: z.int() }));
    const { intent, basis } = request;
    const run = await locateRun(backend, request.run, request.saga);
    // An answer is bound to its gate, and a cancel or a signal is meant for a run that is still moving.
    const restsOnLook = !('gate' in intent) && intent.verb !== 'cancel' && intent.verb !== 'signal';
    if (restsOnLook && (await MaskedRun.read(run)).factCount !== basis)
      throw new SagaError(Errors.refused, 'The run has changed since the preview, so nothing was done. Look again.');
    const act = (acting: Run): Promise<Carried> => carryOut(acting, intent, actorOf(settings, request));
    if (intent.verb !== 'forget') return context.json(await backend.act(run, act));
    // It moves nothing, so it must work even where the run's handlers no longer load.
    const carried = await act(run);
    for (const each of await runsToForget(run)) await backend.scrub?.(each);
    return context.json(carried);
  });

  routes.get('/mail', async (context) => {
    const origin = `http://${context.req.header('host')}`;
    const boxes = await Promise.all((stack === undefined ? await shown() : []).map((ports) => listMail(ports, origin)));
    const mails = boxes.flat().sort((a, b) => b.atMs - a.atMs);
    return context.json(mails.slice(0, SHOWN_MAILS).map(({ html: _html, ...mail }) => mail));
  });

  return routes;
}
