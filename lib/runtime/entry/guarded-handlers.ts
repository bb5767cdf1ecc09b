import { SagaError } from '../../contract/errors';
import type { ActionEvent } from '../../contract/events';
import type { Handler } from '../../contract/handler';
import { callHandler } from '../attempts/call-handler';
import type { CallAction, Runtime } from '../core/ports';
import { guard } from './guard';

/**
 * A module's handlers inside the guard. Lambda would freeze a handler that outlived its timeout and thaw it in a later
 * invocation, perhaps after its undo; so once the attempt is recorded, `endProcess` takes the handler with it.
 */
export function guardedHandlers(
  ports: Runtime,
  exports: Record<string, unknown>,
  endProcess: () => void,
): (event: ActionEvent) => Promise<unknown> {
  let running = 0;
  const call: CallAction = (request) => {
    const { target } = request.action;
    const name = target.kind === 'handler' ? target.export : request.action.name;
    const handler = (exports[name] ??
      (exports.default as Record<string, unknown> | undefined)?.[name]) as Handler<never>;
    if (typeof handler !== 'function')
      throw new SagaError('Saga.HandlerNotFound', `The module does not export a function "${name}".`);
    return callHandler(async (input, context) => {
      running++;
      try {
        return await handler(input, context);
      } finally {
        running--;
      }
    }, request);
  };
  return async (event) => {
    try {
      return await guard({ ...ports, call }, event);
    } finally {
      if (running > 0) endProcess();
    }
  };
}
