import type { Manifest } from '../contract/manifest/manifest';
import { measure, type Usage } from './measure';
import { stepToFail, typicalSaga } from './typical';

/** Dollars in us-east-1, on demand, with no free tier. */
export const PRICES = {
  millionTransitions: 25,
  millionLambdaRequests: 0.2,
  lambdaGbSecond: 0.0000133334,
  millionWriteUnits: 0.625,
  millionReadUnits: 0.125,
} as const;

export interface Assumptions {
  readonly items: number;
  readonly actionMs: number;
  readonly roundTripMs: number;
  readonly memoryMb: number;
}

export interface RunCost extends Usage {
  /** Of a million such runs. */
  readonly dollars: { stepFunctions: number; lambda: number; dynamoDb: number; total: number };
}

export interface Estimate {
  readonly saga: string;
  readonly committed: RunCost;
  /** Absent if the saga calls no action. */
  readonly failed?: RunCost & { readonly step: string };
  readonly prices: typeof PRICES;
  readonly assumptions: Assumptions;
}

function cents(dollars: number): number {
  return Math.round(dollars * 100) / 100;
}

function priced(usage: Usage, { actionMs, roundTripMs, memoryMb }: Assumptions): RunCost {
  const gbSeconds = ((usage.actionCalls * actionMs + usage.roundTrips * roundTripMs) / 1000) * (memoryMb / 1024);
  const stepFunctions = cents((usage.transitions + usage.retries) * PRICES.millionTransitions);
  const lambda = cents(usage.lambdaRequests * PRICES.millionLambdaRequests + gbSeconds * PRICES.lambdaGbSecond * 1e6);
  const dynamoDb = cents(usage.writeUnits * PRICES.millionWriteUnits + usage.readUnits * PRICES.millionReadUnits);
  return { ...usage, dollars: { stepFunctions, lambda, dynamoDb, total: cents(stepFunctions + lambda + dynamoDb) } };
}

export async function estimate(manifest: Manifest, given: Pick<Assumptions, 'items' | 'actionMs'>): Promise<Estimate> {
  const assumptions = { ...given, roundTripMs: 10, memoryMb: 512 };
  const saga = typicalSaga(manifest, given.items);
  const step = stepToFail(manifest)?.id;
  return {
    saga: manifest.saga,
    committed: priced(await measure(saga), assumptions),
    failed: step === undefined ? undefined : { step, ...priced(await measure(saga, step), assumptions) },
    prices: PRICES,
    assumptions,
  };
}
