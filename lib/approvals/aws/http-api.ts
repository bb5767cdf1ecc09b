import type { Ports } from '../../runtime/core/ports';
import { bodyOf, type HttpEvent, type HttpResult } from '../../triggers/http-api';
import { handleLink, type LinkBackend } from '../link-handler';

export async function serveLink(ports: Ports, event: HttpEvent): Promise<HttpResult> {
  const backend: LinkBackend = { sagas: async () => [ports], act: (run, action) => action(run) };
  const { status, headers, body } = await handleLink(backend, {
    method: event.requestContext.http.method,
    path: event.rawPath,
    body: bodyOf(event).toString(),
  });
  return { statusCode: status, headers, body };
}
