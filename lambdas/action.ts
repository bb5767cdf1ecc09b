import type { ActionEvent } from '../lib/contract/events';
import type { LambdaContext } from '../lib/contract/handler';
import { lambdaPorts } from '../lib/runtime/aws/ports';
import { guardedHandlers } from '../lib/runtime/entry/guarded-handlers';
import { answerAndEnd } from './support/last-answer';

/** The entry of a module's functions; the construct generates the line that calls it. */
export function actionHandler(
  exports: Record<string, unknown>,
): (event: ActionEvent, context: LambdaContext) => Promise<unknown> {
  return guardedHandlers(lambdaPorts(__dirname), exports, answerAndEnd);
}
