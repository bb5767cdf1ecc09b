import { once } from 'node:events';
import { request } from 'node:http';
import { messageOf } from '../../lib/contract/errors';
import type { Answer } from '../../lib/runtime/entry/guarded-handlers';

export interface Invocation {
  readonly awsRequestId: string;
}

const ANSWER_TIMEOUT_MS = 1000;

/**
 * Answers an invocation through Lambda's Runtime API and exits, as Node's runtime does after an uncaught exception.
 * Returning would let Lambda freeze the process first, and exiting alone would answer Runtime.ExitError.
 */
export async function answerAndEnd(answer: Answer, invocation: Invocation): Promise<never> {
  try {
    const [route, body] =
      'error' in answer
        ? ['error', { errorType: (answer.error as Error).name, errorMessage: messageOf(answer.error) }]
        : ['response', answer.output];
    const api = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime`;
    const post = request(`${api}/invocation/${invocation.awsRequestId}/${route}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      // The default agent may be set to use a proxy.
      agent: false,
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    });
    await once(post.end(JSON.stringify(body)), 'response');
  } finally {
    // If the answer was not taken, the Task runs the guard again, which reads the attempt from the ledger.
    process.exit(1);
  }
}
