import { METRICS_NAMESPACE } from '../contract/deployment';
import { FactKeys } from '../ledger/fact-keys';
import { holdsFacts, type Store } from '../ledger/store';
import type { MetricName } from '../runtime/core/ports';

/** What is read of a DynamoDB stream's batch. */
export interface StreamBatch {
  readonly Records: readonly {
    readonly eventName?: string;
    readonly dynamodb?: { readonly Keys?: Readonly<Record<string, { readonly S?: string }>> };
  }[];
}

const METRIC: MetricName = 'FactChanged';

/** Leaves out what retention deleted. */
export async function withoutExpectedRemovals({ Records }: StreamBatch, store: Store): Promise<StreamBatch> {
  const removable = Records.filter(
    ({ eventName, dynamodb }) => eventName === 'REMOVE' && dynamodb?.Keys?.sk?.S !== FactKeys.removed,
  );
  const marked = new Set<unknown>();
  for (const partition of new Set(removable.map(({ dynamodb }) => dynamodb?.Keys?.pk?.S ?? ''))) {
    // What is no run has no mark, and may not be read.
    const [mark] = /^facts#[^#]+#run#/.test(partition) ? await store.get(partition, [FactKeys.removed]) : [];
    if (mark) marked.add(partition);
  }
  const expected = new Set(removable.filter(({ dynamodb }) => marked.has(dynamodb?.Keys?.pk?.S)));
  return { Records: Records.filter((record) => !expected.has(record)) };
}

/**
 * A log line for each fact that was overwritten or removed, which is also a metric of the saga that owns it.
 * One table may serve several sagas. The fact's data stays out of the log.
 */
export function changedFacts({ Records }: StreamBatch, nowMs: number): object[] {
  return Records.flatMap(({ eventName, dynamodb }) => {
    const partition = dynamodb?.Keys?.pk?.S ?? '';
    if (eventName === 'INSERT' || !holdsFacts(partition)) return [];
    const CloudWatchMetrics = [{ Namespace: METRICS_NAMESPACE, Dimensions: [['Saga']], Metrics: [{ Name: METRIC }] }];
    return {
      _aws: { Timestamp: nowMs, CloudWatchMetrics },
      Saga: partition.split('#')[1],
      [METRIC]: 1,
      event: 'fact-changed',
      change: eventName,
      partition,
      key: dynamodb?.Keys?.sk?.S,
    };
  });
}
