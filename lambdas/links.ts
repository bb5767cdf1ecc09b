import { type HttpEvent, type HttpResult, serveLink } from '../lib/approvals/aws/http-api';
import { lambdaPorts } from '../lib/runtime/aws/ports';

const ports = lambdaPorts(__dirname);

export function handler(event: HttpEvent): Promise<HttpResult> {
  return serveLink(ports, event);
}
