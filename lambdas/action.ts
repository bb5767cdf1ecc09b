import type { ActionEvent } from '../lib/contract/events';
import { lambdaPorts } from '../lib/runtime/aws/ports';
import { guardedHandlers } from '../lib/runtime/entry/guarded-handlers';

/** The entry of a module's functions; the construct generates the line that calls it. */
export function actionHandler(exports: Record<string, unknown>): (event: ActionEvent) => Promise<unknown> {
  return guardedHandlers(lambdaPorts(__dirname), exports, () => process.exit(1));
}
