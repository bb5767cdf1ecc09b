import { notifyingPorts } from '../lib/approvals/aws/notifying-ports';
import type { PlanEvent } from '../lib/contract/events';
import { bedrockConverse } from '../lib/model/converse';
import { modelPlanner } from '../lib/planner/planner';
import { type Planned, planRollback } from '../lib/runtime/rollback/plan';

const ports = notifyingPorts(__dirname);
const planner = modelPlanner(bedrockConverse());

export function handler(event: PlanEvent): Promise<Planned> {
  return planRollback(ports, event, planner);
}
