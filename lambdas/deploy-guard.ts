import { answerStack, type ResourceEvent } from '../lib/deploy/answer';
import type { GuardPorts } from '../lib/deploy/guard';
import { describeStack } from '../lib/deploy/stacks';
import { clientPorts, lambdaPorts, writeLine } from '../lib/runtime/aws/ports';

/** For three tries at sending the answer. */
const ANSWER_MS = 20_000;

function open(): GuardPorts {
  const { deployed, metric } = lambdaPorts(__dirname);
  // The sweeper has yet to run on a first deploy, and its alarm takes no data for silence.
  metric('OldestOpenRoundSeconds', 0);
  return { next: deployed, portsOf: clientPorts };
}

export function handler(event: ResourceEvent, context: { getRemainingTimeInMillis(): number }): Promise<void> {
  const ports = { open, stack: describeStack, log: writeLine, retryAfterMs: 4000 };
  return answerStack(event, ports, context.getRemainingTimeInMillis() - ANSWER_MS);
}
