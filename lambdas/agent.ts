import { type Directions, visitAgent } from '../lib/agent/agent';
import { notifyingPorts } from '../lib/approvals/aws/notifying-ports';
import type { TurnEvent } from '../lib/contract/agent';
import { bedrockConverse } from '../lib/model/converse';

const ports = notifyingPorts(__dirname);
const converse = bedrockConverse();

export function handler(event: TurnEvent): Promise<Directions> {
  return visitAgent(ports, event, converse);
}
