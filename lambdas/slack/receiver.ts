import { receiverPorts, serveSlack } from '../../lib/approvals/aws/slack';
import type { HttpEvent, HttpResult } from '../../lib/triggers/http-api';

const ports = receiverPorts();

export function handler(event: HttpEvent): Promise<HttpResult> {
  return serveSlack(ports, event);
}
