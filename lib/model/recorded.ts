import type { Run } from '../runtime/core/run';
import { claimModelCall, recordModelCall } from '../runtime/protocol/transitions/records';
import type { Question } from './ask';

/** Keeps a question's calls in the ledger, so that a retried function goes on from them and asks nothing twice. */
export function recordedIn(run: Run, topic: string): Pick<Question<unknown>, 'record' | 'claim'> {
  return {
    claim: (call) => claimModelCall(run, { ...call, topic }),
    record: async (call) => void (await recordModelCall(run, { ...call, topic })),
  };
}
