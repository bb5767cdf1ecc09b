import type { ActionEvent, Cursor } from '../contract/events';
import { guardStep } from './guard-step';
import { guardUndo } from './guard-undo';
import type { GuardRuntime } from './ports';

/** All that an action's function does. */
export function guard(ports: GuardRuntime, event: ActionEvent): Promise<Cursor | null> {
  return event.op === 'do' ? guardStep(ports, event) : guardUndo(ports, event);
}
