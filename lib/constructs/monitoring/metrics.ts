import { Duration } from 'aws-cdk-lib';
import { Metric, type MetricOptions, Stats } from 'aws-cdk-lib/aws-cloudwatch';
import { Construct } from 'constructs';
import { METRICS_NAMESPACE } from '../../contract/deployment';

/** The `metric*` members of a saga. Each is over five minutes, unless `options` says otherwise. */
export abstract class SagaMetrics extends Construct {
  abstract readonly ledgerScope: string;

  /** Any of the saga's metrics, as a sum. */
  metric(metricName: string, options?: MetricOptions): Metric {
    return new Metric({
      namespace: METRICS_NAMESPACE,
      metricName,
      dimensionsMap: { Saga: this.ledgerScope },
      period: Duration.minutes(5),
      statistic: Stats.SUM,
      ...options,
    });
  }

  /** Runs that closed as `committed`. */
  metricCommitted(options?: MetricOptions): Metric {
    return this.metric('Committed', options);
  }

  /** Runs that closed as `rolled-back`. */
  metricRolledBack(options?: MetricOptions): Metric {
    return this.metric('RolledBack', options);
  }

  /** Runs that closed as `mitigated`. */
  metricMitigated(options?: MetricOptions): Metric {
    return this.metric('Mitigated', options);
  }

  /** Runs that closed as `needs-attention`. */
  metricNeedsAttention(options?: MetricOptions): Metric {
    return this.metric('NeedsAttention', options);
  }

  /** The longest finished rollback, in seconds from its verdict to its closing. */
  metricRollbackTime(options?: MetricOptions): Metric {
    return this.metric('RollbackSeconds', { statistic: Stats.MAXIMUM, ...options });
  }

  /** Rollbacks that closed after their `rto`. */
  metricRtoMissed(options?: MetricOptions): Metric {
    return this.metric('RtoMissed', options);
  }

  /** The age in seconds of the oldest rollback that is still going. */
  metricOldestRollback(options?: MetricOptions): Metric {
    return this.metric('OldestRollbackSeconds', { statistic: Stats.MAXIMUM, ...options });
  }

  /** The age in seconds of the oldest open round. Every sweep reports it, as 0 if there is none. */
  metricOldestOpenRound(options?: MetricOptions): Metric {
    return this.metric('OldestOpenRoundSeconds', { statistic: Stats.MAXIMUM, ...options });
  }

  /** Tries at delivering a notice that missed at least one recipient. */
  metricNotificationFailed(options?: MetricOptions): Metric {
    return this.metric('NotificationFailed', options);
  }

  /** Approvers whose SNS subscription is missing, unconfirmed or suspended. */
  metricUnreachableApprovers(options?: MetricOptions): Metric {
    return this.metric('UnreachableApprovers', { statistic: Stats.MINIMUM, ...options });
  }

  /** Facts that were overwritten or removed, which cdk-saga never does. */
  metricFactChanged(options?: MetricOptions): Metric {
    return this.metric('FactChanged', options);
  }
}
