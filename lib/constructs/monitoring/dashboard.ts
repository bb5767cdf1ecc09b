import { Duration, Stack } from 'aws-cdk-lib';
import {
  AlarmStatusWidget,
  Color,
  CustomWidget,
  Dashboard,
  GraphWidget,
  type IAlarm,
  Stats,
  TextWidget,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { Manifest } from '../../contract/manifest/manifest';
import type { SagaMetrics } from './metrics';

const ID = 'SagaDashboard';
const FULL_WIDTH = 24;
const THIRD = { width: FULL_WIDTH / 3, height: 6 };
const SECONDS = { label: 'seconds', showUnits: false, min: 0 };

export interface DashboardEntry {
  readonly manifest: Manifest;
  readonly metrics: SagaMetrics;
  readonly alarms: readonly IAlarm[];
  readonly widget: IFunction;
}

/** One dashboard for a stack, with a band for each of its sagas. */
export class SagaDashboard extends Dashboard {
  /** The one that a stack's sagas share. */
  static of(scope: Construct): SagaDashboard {
    const stack = Stack.of(scope);
    return (stack.node.tryFindChild(ID) as SagaDashboard | undefined) ?? new SagaDashboard(stack);
  }

  /** The name and the address refer to no resource, because the dashboard refers to functions that need them. */
  readonly name: string;
  /** Opens it in the AWS console. */
  readonly url: string;

  private constructor(stack: Stack) {
    // Dashboards are global to an account, and a stack may be in several regions.
    const dashboardName = `${stack.stackName}-sagas-${stack.region}`;
    super(stack, ID, { dashboardName, defaultInterval: Duration.days(1) });
    this.name = dashboardName;
    this.url = `https://console.aws.amazon.com/cloudwatch/home?region=${stack.region}#dashboards:name=${dashboardName}`;
  }

  /** @internal */
  addSaga({ manifest: { saga, rtoMs }, metrics, alarms, widget }: DashboardEntry): void {
    this.addWidgets(new TextWidget({ markdown: `## \`${saga}\``, width: FULL_WIDTH, height: 1 }));
    this.addWidgets(new AlarmStatusWidget({ title: 'Alarms', alarms: [...alarms], width: FULL_WIDTH, height: 3 }));
    this.addWidgets(
      new CustomWidget({
        title: `${saga}: waiting for a person`,
        functionArn: widget.functionArn,
        width: FULL_WIDTH,
        height: 9,
        updateOnResize: false,
        updateOnTimeRangeChange: false,
      }),
    );
    this.addWidgets(
      new GraphWidget({
        ...THIRD,
        title: 'Outcomes',
        stacked: true,
        left: [
          metrics.metricCommitted({ label: 'committed', color: Color.GREEN }),
          metrics.metricRolledBack({ label: 'rolled-back', color: Color.BLUE }),
          metrics.metricMitigated({ label: 'mitigated', color: Color.ORANGE }),
          metrics.metricNeedsAttention({ label: 'needs-attention', color: Color.RED }),
        ],
      }),
      new GraphWidget({
        ...THIRD,
        title: 'Rollback time',
        left: [
          metrics.metricRollbackTime({ label: 'median', statistic: Stats.p(50) }),
          metrics.metricRollbackTime({ label: 'longest' }),
          metrics.metricOldestRollback({ label: 'oldest still going' }),
        ],
        leftYAxis: SECONDS,
        leftAnnotations: rtoMs === undefined ? undefined : [{ label: 'rto', value: rtoMs / 1000, color: Color.RED }],
      }),
      new GraphWidget({
        ...THIRD,
        title: 'Oldest open round',
        left: [metrics.metricOldestOpenRound({ label: 'age' })],
        leftYAxis: SECONDS,
      }),
    );
  }
}
