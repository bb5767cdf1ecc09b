import { isObject } from '../contract/data/json';
import { messageOf, SagaError } from '../contract/errors';
import type { Target } from '../contract/manifest/manifest';
import { withTimeout } from '../runtime/attempts/call-handler';
import type { CallRequest } from '../runtime/core/ports';
import { parseBytes } from './bytes';
import { regionOf, type Sdk } from './sdk';
import { boundName } from './settings';

function payloadOf({ Payload }: Record<string, unknown>): unknown {
  return Payload instanceof Uint8Array ? parseBytes(Payload) : null;
}

/** Lambda answers 200 for a function that threw. */
export function throwIfFunctionFailed(response: Record<string, unknown>): void {
  if (!response.FunctionError) return;
  const payload = payloadOf(response);
  const { errorType, errorMessage, code } = isObject(payload) ? payload : ({} as Record<string, unknown>);
  const name = typeof errorType === 'string' && errorType !== '' ? errorType : 'Lambda.Unknown';
  // Java and Ruby qualify an error's name: com.example.CardDeclined, Function<CardDeclined>. Either form matches.
  const short = /^(Runtime|Sandbox|Lambda)\./.test(name) ? name : /(\w+)>?$/.exec(name)?.[1];
  const message = typeof errorMessage === 'string' ? errorMessage : 'The function failed without a message.';
  throw Object.assign(new SagaError(name, message), { code: code ?? (short === name ? undefined : short) });
}

/** Invokes a function in any language with `{ input, context }`, and waits for its answer. */
export async function callLambda(
  sdk: Sdk,
  target: Extract<Target, { kind: 'lambda' }>,
  request: CallRequest,
): Promise<unknown> {
  return withTimeout(request, async (signal) => {
    const FunctionName = await boundName('lambda', target.function, await request.vars());
    const parameters = { FunctionName, Payload: JSON.stringify({ input: request.input, context: request.context }) };
    const response = await sdk
      .send({ service: 'lambda', operation: 'invoke', parameters, region: regionOf(FunctionName) }, signal)
      .catch((error: Error) => {
        // A missing function must not pass for the "ResourceNotFoundException" that an undo tolerates of its own.
        const name = `Lambda.${error.name === 'Error' ? 'NetworkError' : error.name}`;
        throw Object.assign(new SagaError(name, messageOf(error)), { cause: error });
      });
    throwIfFunctionFailed(response);
    return payloadOf(response);
  });
}
