import { Duration } from 'aws-cdk-lib';
import { type AlarmProps, ComparisonOperator, Stats, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { formatDuration, HOUR_MS, MAX_DURATION_MS } from '../../contract/data/durations';
import { stepOf } from '../../contract/manifest/lookup';
import type { LoopStep, Manifest, Step } from '../../contract/manifest/manifest';
import type { Approvals } from '../approvals/approvals';
import { whenAbove } from './alarms';
import type { SagaMetrics } from './metrics';

export type AlarmName =
  | 'NeedsAttention'
  | 'RtoMissed'
  | 'RollbackOverdue'
  | 'RoundOpenTooLong'
  | 'NotificationFailed'
  | 'ApproverUnreachable'
  | 'MailBounced'
  | 'SweeperFailing'
  | 'SweeperSilent'
  | 'FactChanged'
  | 'FactWatchFailing';

export interface Watched {
  readonly manifest: Manifest;
  readonly metrics: SagaMetrics;
  readonly sweeper: IFunction;
  readonly approvals: Pick<Approvals, 'hasSubscribers' | 'mailEvents'>;
  readonly factWatch?: IFunction;
  readonly maxOpenRound?: Duration;
}

const EACH_MINUTE = { period: Duration.minutes(1) };

/** The waiting that a step declares. Calls, retries and escalations are left to the hour of grace. */
function declaredWaitMs(step: Step): number {
  switch (step.kind) {
    case 'wait':
      return step.waitMs;
    case 'signal':
      return step.timeoutMs;
    case 'action':
      return (
        (step.approval?.timeoutMs ?? 0) + (step.until ? step.until.everyMs * step.until.maxPolls : 0) + step.settleMs
      );
    case 'agent':
      return (step.idleMs ?? 0) * (step.maxTurns + 1);
    case 'fail':
    case 'group':
    case 'parallel':
    case 'loop':
    case 'child':
      return 0;
  }
}

function waitingMs(manifest: Manifest, step: Step): number {
  const turns = step.loops
    .map((id) => stepOf<LoopStep>(manifest, id))
    .map((loop) => (loop.kind === 'loop' ? Math.ceil(loop.maxItems / loop.concurrency) : 1));
  return turns.reduce((product, each) => product * each, declaredWaitMs(step));
}

/** How long a healthy round can stay open: going forward, then rolling back, with an hour of grace. */
export function longestRoundMs(manifest: Manifest): number {
  const { steps, deadlineMs, rtoMs = 0 } = manifest;
  const declared = steps.reduce((sum, step) => sum + waitingMs(manifest, step), 0);
  // The deadline stops counting at a pivot.
  const isBounded = deadlineMs !== undefined && !steps.some((step) => step.pastPivot);
  return Math.min(MAX_DURATION_MS, (isBounded ? deadlineMs : Math.max(declared, deadlineMs ?? 0)) + rtoMs + HOUR_MS);
}

/** Each description says what to do, because it is the body of the alarm's mail. */
export function alarmRules(watched: Watched): Partial<Record<AlarmName, AlarmProps>> {
  const { manifest, metrics, sweeper, approvals, factWatch } = watched;
  const { rtoMs } = manifest;
  const openMs = watched.maxOpenRound?.toMilliseconds() ?? longestRoundMs(manifest);
  const above = (threshold: number, metric: AlarmProps['metric'], advice: string): AlarmProps =>
    whenAbove(manifest, threshold, metric, advice);
  // One failure that the next minute's retry mends wakes nobody.
  const lasting = { evaluationPeriods: 5, datapointsToAlarm: 3 };
  return {
    NeedsAttention: above(
      0,
      metrics.metricNeedsAttention(),
      'a run closed with effects still live. The dashboard lists them.',
    ),
    ...(rtoMs !== undefined && {
      RtoMissed: above(0, metrics.metricRtoMissed(), `a rollback finished after its rto of ${formatDuration(rtoMs)}.`),
      RollbackOverdue: above(
        rtoMs / 1000,
        metrics.metricOldestRollback(EACH_MINUTE),
        `a rollback is still going after its rto of ${formatDuration(rtoMs)}. Its plan may be waiting for approval.`,
      ),
    }),
    RoundOpenTooLong: above(
      openMs / 1000,
      metrics.metricOldestOpenRound(),
      `a run has been open for more than ${formatDuration(openMs)}. "saga runs" lists it.`,
    ),
    NotificationFailed: {
      ...above(
        0,
        metrics.metricNotificationFailed(EACH_MINUTE),
        'someone cannot be told. Search the saga\'s log for "notification-failed", and mend the cause; it is retried, at least every 15 minutes.',
      ),
      ...lasting,
    },
    ...(approvals.hasSubscribers && {
      ApproverUnreachable: {
        ...above(
          0,
          metrics.metricUnreachableApprovers(),
          'an approver gets no mail: their subscription is missing, unconfirmed or suspended. Search the saga\'s log for "approvers-unreachable", and have them subscribed and confirmed again.',
        ),
        // A new subscriber gets a quarter of an hour to confirm.
        evaluationPeriods: 3,
      },
    }),
    ...(approvals.mailEvents && {
      MailBounced: above(
        0,
        approvals.mailEvents.bounces,
        "a mail to an approver bounced. SES has told the sender's address which; mend it under approvers.",
      ),
    }),
    SweeperFailing: {
      ...above(
        0,
        sweeper.metricErrors(EACH_MINUTE),
        'the sweeper keeps failing, so a dead run may not be rolled back. Search the log for "sweep-failed".',
      ),
      ...lasting,
    },
    SweeperSilent: {
      ...above(
        1,
        metrics.metricOldestOpenRound({ statistic: Stats.SAMPLE_COUNT }),
        'the sweeper has not run for 15 minutes, so no gate expires and no lost event is made up for. Check its schedule and its concurrency.',
      ),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.BREACHING,
    },
    ...(factWatch && {
      FactChanged: above(
        0,
        metrics.metricFactChanged(),
        'a fact in the ledger was overwritten or removed. Search the FactWatch log for "fact-changed".',
      ),
      FactWatchFailing: {
        ...above(
          0,
          factWatch.metricErrors(EACH_MINUTE),
          "the ledger's stream cannot be read, so a changed fact would go unseen.",
        ),
        ...lasting,
      },
    }),
  };
}
