import type { ControlEvent } from '../contract/events';
import { enterBlock, leaveChild } from './blocks';
import { close } from './close';
import { commit } from './commit';
import { open } from './open';
import type { Runtime } from './ports';
import { openPlanGate } from './rollback';
import { handleFailure, openEscalation } from './step-failure';
import { openStepGate } from './step-gates';

/** Every state that calls neither an action nor the planner. */
export function control(ports: Runtime, event: ControlEvent): Promise<unknown> {
  switch (event.op) {
    case 'open':
      return open(ports, event);
    case 'enter':
      return enterBlock(ports, event.step, event.at);
    case 'leave':
      return leaveChild(ports, event.step, event.at);
    case 'approve':
    case 'signal':
      return openStepGate(ports, event);
    case 'handle':
      return handleFailure(ports, event.caught);
    case 'escalate':
      return openEscalation(ports, event.caught, event.token);
    case 'commit':
      return commit(ports, event.at);
    case 'approve-plan':
      return openPlanGate(ports, event.of, event.token);
    case 'close':
      return close(ports, event.of, event.more);
  }
}
