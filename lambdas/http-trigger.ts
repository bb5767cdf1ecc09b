import { IntegrationEnv } from '../lib/contract/integrations';
import { requiredEnv } from '../lib/runtime/aws/ports';
import type { HttpResult } from '../lib/triggers/http-api';
import { type HttpStart, startFromHttp } from '../lib/triggers/http-trigger';
import { deadlineOf, type TimeLeft, triggerPorts } from '../lib/triggers/trigger-ports';

const ports = triggerPorts(__dirname);
const settings = requiredEnv(IntegrationEnv.trigger);

export function handler(event: HttpStart, context: TimeLeft): Promise<HttpResult> {
  return startFromHttp(ports, JSON.parse(settings), event, deadlineOf(context));
}
