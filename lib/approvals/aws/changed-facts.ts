import { METRICS_NAMESPACE } from '../../contract/deployment';
import { Partitions } from '../../ledger/store';
import type { MetricName } from '../../runtime/core/ports';

/** What is read of a DynamoDB stream's batch. */
export interface StreamBatch {
  readonly Records: readonly {
    readonly eventName?: string;
    readonly dynamodb?: { readonly Keys?: Readonly<Record<string, { readonly S?: string }>> };
  }[];
}

const METRIC: MetricName = 'FactChanged';

/**
 * A log line for each fact that was overwritten or removed, which is also a metric of the saga that owns it.
 * One table may serve several sagas. The fact's data stays out of the log.
 */
export function changedFacts({ Records }: StreamBatch, nowMs: number): object[] {
  return Records.flatMap(({ eventName, dynamodb }) => {
    const partition = dynamodb?.Keys?.pk?.S ?? '';
    if (eventName === 'INSERT' || !partition.startsWith(Partitions.factsPrefix)) return [];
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
