import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { handleLink, LOCAL_LINK_PREFIX } from '../approvals';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { type Asset, SHELL } from './assets';
import { BulkActs } from './bulk/bulk-acts';
import { bulkRoutes } from './bulk/bulk-routes';
import { FORBIDDEN, loopbackHostOnly, ownOriginOnly, strictHeaders, tokenRequired, UNAUTHORISED } from './guards';
import { reviewRoutes } from './review-routes';
import { runRoutes } from './run-routes';
import type { ConsoleSettings } from './settings';

const MAX_BODY_BYTES = 512 * 1024;
const NOT_FOUND = 'Saga.NotFound';
const TOO_LARGE = 'Saga.TooLarge';

const STATUSES: Record<string, ContentfulStatusCode> = {
  [UNAUTHORISED]: 401,
  [FORBIDDEN]: 403,
  [Errors.unknownRun]: 404,
  [NOT_FOUND]: 404,
  [Errors.refused]: 409,
  [Errors.alreadyDecided]: 409,
  [TOO_LARGE]: 413,
};

function refusing(name: string, message: string): () => never {
  return () => {
    throw new SagaError(name, message);
  };
}

export function consoleApp(
  settings: ConsoleSettings,
  token: string,
  assets: ReadonlyMap<string, Asset>,
  bulkActs: BulkActs = new BulkActs(settings),
): Hono {
  const app = new Hono();
  const missing = refusing(NOT_FOUND, 'The console has nothing at this address.');
  app.onError((error, context) => {
    const status = STATUSES[error.name] ?? (error instanceof SagaError ? 400 : 500);
    return context.json({ error: error.name, message: messageOf(error) || error.name }, status);
  });
  app.use(strictHeaders, loopbackHostOnly);
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refusing(TOO_LARGE, 'The request is too large.') }));

  // A link's secret is its only credential, as on AWS. Its page sends no referrer, and so no origin to check.
  if (settings.stack === undefined) {
    app.all(`${LOCAL_LINK_PREFIX}*`, async ({ req }) => {
      const request = { method: req.method, path: req.path, body: await req.text(), isLocal: true };
      const { status, headers, body } = await handleLink(settings.backend, request);
      return new Response(body, { status, headers });
    });
  }

  app.use(ownOriginOnly);
  app.use('/api/*', tokenRequired(token));
  app.route('/api', runRoutes(settings, bulkActs));
  app.route('/api/bulk', bulkRoutes(settings, bulkActs));
  app.route('/api', reviewRoutes(settings));
  app.all('/api/*', missing);

  app.get('/assets/:name', (context) => {
    const { text, type } = assets.get(context.req.param('name')) ?? missing();
    return context.body(text, 200, { 'Content-Type': type });
  });
  app.get('*', (context) => context.html(SHELL));
  return app;
}
