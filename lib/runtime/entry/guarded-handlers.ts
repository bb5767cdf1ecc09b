import { Errors, SagaError } from '../../contract/errors';
import type { ActionEvent } from '../../contract/events';
import { findHandler } from '../../contract/find-handler';
import type { LambdaContext } from '../../contract/handler';
import { callHandler } from '../attempts/call-handler';
import type { CallRequest, Runtime } from '../core/ports';
import { guard } from './guard';

/** What the guard returned or threw. */
export type Answer = { readonly output: unknown } | { readonly error: unknown };

/**
 * A module's handlers inside the guard. Lambda would freeze whatever a handler left running and thaw it in a later
 * invocation, perhaps after its undo, and nothing can tell for sure that a handler left nothing. So once an attempt that
 * timed out or ended unknown is recorded, `answerAndEnd` gives the guard's answer and takes the process with it.
 */
export function guardedHandlers(
  ports: Runtime,
  exports: Record<string, unknown>,
  answerAndEnd: (answer: Answer, context: LambdaContext) => Promise<never>,
): (event: ActionEvent, context: LambdaContext) => Promise<unknown> {
  let mustEnd = false;
  const call = async (request: CallRequest, lambda: LambdaContext): Promise<unknown> => {
    const { target } = request.action;
    const name = target.kind === 'handler' ? target.export : request.action.name;
    const handler = findHandler(exports, name);
    if (!handler) throw new SagaError(Errors.handlerNotFound, `The module does not export a function "${name}".`);
    try {
      return await callHandler(handler, request, lambda);
    } catch (error) {
      mustEnd ||= (error as Error | undefined)?.name === Errors.timeout || request.isUnknown(error);
      throw error;
    }
  };
  return async (event, context) => {
    const answer: Answer = await guard({ ...ports, call: (request) => call(request, context) }, event).then(
      (output) => ({ output }),
      (error: unknown) => ({ error }),
    );
    if (mustEnd) return answerAndEnd(answer, context);
    if ('error' in answer) throw answer.error;
    return answer.output;
  };
}
