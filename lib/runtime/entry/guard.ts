import type { ActionEvent, Cursor } from '../../contract/events';
import { runRefIn } from '../../contract/events';
import { unlessOutOfTime } from '../attempts/handover';
import { guardOnToken } from '../attempts/job-leases';
import type { GuardRuntime } from '../core/ports';
import { withRunFaults } from '../core/stack-faults';
import { guardFind } from '../forward/guard-find';
import { guardStep } from '../forward/guard-step';
import { guardUndo } from '../rollback/guard-undo';

/** All that an action's function does. */
export function guard(ports: GuardRuntime, event: ActionEvent): Promise<Cursor | null> {
  if (event.token) return guardOnToken(ports, event.token, () => guard(ports, { ...event, token: undefined }));
  const guarding = guardAction(withRunFaults(ports, event), event);
  const { expressUntilMs } = runRefIn(event);
  return expressUntilMs === undefined ? guarding : guarding.catch((error) => unlessOutOfTime(ports, event, error));
}

function guardAction(own: GuardRuntime, event: ActionEvent): Promise<Cursor | null> {
  switch (event.op) {
    case 'do':
      return guardStep(own, event);
    case 'undo':
      return guardUndo(own, event);
    case 'find':
    case 'look':
      return guardFind(own, event);
  }
}
