import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Reply } from './gateway';

/** Under this path, an HTTP API's id and then its own path. */
export const HTTP_API_PATH = '/http-api/';

function matches(routeKey: string, method: string, path: string): boolean {
  const pattern = routeKey
    .replace(/^ANY/, '\\w+')
    .replace(/\{\w+\+\}/, '.+')
    .replace(/\{\w+\}/g, '[^/]+');
  return routeKey === '$default' || new RegExp(`^${pattern}$`).test(`${method} ${path}`);
}

/** moto deploys no HTTP API. This follows the routes that a stack declares, with payload format 2.0. */
export async function serveHttpApi(account, { method, url, headers }: IncomingMessage, body: Buffer): Promise<Reply> {
  const [, apiId, rawPath, rawQueryString = ''] = /^([^/]+)([^?]*)(?:\?(.*))?$/.exec(url.slice(HTTP_API_PATH.length));
  const route = account
    .ofType('AWS::ApiGatewayV2::Route')
    .find(({ properties }) => properties.ApiId === apiId && matches(properties.RouteKey, method, rawPath));
  if (!route) return { status: 404, body: '{"message":"Not Found"}' };
  const { RouteKey: routeKey, Target } = route.properties;
  const integration = account
    .ofType('AWS::ApiGatewayV2::Integration')
    .find(({ id }) => Target === `integrations/${id}`);
  const http = { method, path: rawPath, protocol: 'HTTP/1.1', sourceIp: '127.0.0.1', userAgent: headers['user-agent'] };
  const { isError, payload } = await account.lambdas.invoke(integration.properties.IntegrationUri, {
    version: '2.0',
    routeKey,
    rawPath,
    rawQueryString,
    headers,
    requestContext: { apiId, domainName: headers.host, http, routeKey, stage: '$default', requestId: randomUUID() },
    ...(body.length > 0 && { body: body.toString('base64') }),
    isBase64Encoded: body.length > 0,
  });
  if (isError) return { status: 500, body: '{"message":"Internal Server Error"}' };
  return {
    status: payload.statusCode,
    headers: payload.headers,
    body: Buffer.from(payload.body ?? '', payload.isBase64Encoded ? 'base64' : 'utf8'),
  };
}
