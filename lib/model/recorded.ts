import { keyOf } from '../ledger/fact-keys';
import type { ModelCall } from '../ledger/facts';
import type { RunLedger } from '../ledger/run-ledger';
import type { Question } from './ask';

/** Keeps a question's calls in the ledger, so that a retried function goes on from them and asks nothing twice. */
export function recordedIn(ledger: RunLedger, topic: string): Pick<Question<unknown>, 'record' | 'claim'> {
  return {
    claim: async (call) => {
      if ((await ledger.write({ ...call, type: 'model-request', topic })).won) return undefined;
      return (await ledger.get<ModelCall>(keyOf({ ...call, type: 'model-call', topic, problems: [] }))) ?? 'lost';
    },
    record: async (call) => {
      await ledger.write({ ...call, type: 'model-call', topic });
    },
  };
}
