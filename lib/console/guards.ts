import { timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { digest } from '../contract/data/keys';
import { SagaError } from '../contract/errors';

export const FORBIDDEN = 'Saga.Forbidden';
export const UNAUTHORISED = 'Saga.Unauthorised';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'Content-Security-Policy': POLICY,
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
};

/** An approval page brings a policy of its own, which stands. */
export const strictHeaders: MiddlewareHandler = async (context, next) => {
  await next();
  for (const [name, value] of Object.entries(HEADERS)) if (!context.res.headers.has(name)) context.header(name, value);
};

/** A site that points its own name at 127.0.0.1 still sends that name. Any port will do, so that a tunnel works. */
export const loopbackHostOnly: MiddlewareHandler = async (context, next) => {
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i.test(context.req.header('host') ?? ''))
    throw new SagaError(FORBIDDEN, 'The console answers only to 127.0.0.1 and localhost.');
  await next();
};

export const ownOriginOnly: MiddlewareHandler = async (context, next) => {
  const origin = context.req.header('origin');
  if (origin !== undefined && origin !== `http://${context.req.header('host')}`)
    throw new SagaError(FORBIDDEN, 'Another site may not use the console.');
  await next();
};

/** A header and not a cookie, since a browser shares cookies among all the ports of a host. */
export function tokenRequired(token: string): MiddlewareHandler {
  const hashed = (text: string): Buffer => Buffer.from(digest(text));
  return async (context, next) => {
    if (!timingSafeEqual(hashed(context.req.header('authorization') ?? ''), hashed(`Bearer ${token}`)))
      throw new SagaError(UNAUTHORISED, 'Open the link that "saga console" printed. Each start has a new one.');
    await next();
  };
}
