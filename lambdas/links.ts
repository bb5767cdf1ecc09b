import { serveLink } from '../lib/approvals/aws/http-api';
import { lambdaPorts } from '../lib/runtime/aws/ports';
import type { HttpEvent, HttpResult } from '../lib/triggers/http-api';

const ports = lambdaPorts(__dirname);

export function handler(event: HttpEvent): Promise<HttpResult> {
  return serveLink(ports, event);
}
