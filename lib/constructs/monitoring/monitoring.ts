import { Annotations, type Duration, Stack } from 'aws-cdk-lib';
import type { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { decidingFunction, type SagaParts } from '../saga-parts';
import { type AlarmName, alarmRules, type Watched } from './alarm-rules';
import { addAlarm } from './alarms';
import { SagaDashboard } from './dashboard';
import { FactWatch } from './fact-watch';
import type { SagaMetrics } from './metrics';

export interface MonitoringProps {
  /** Where alarms go. It must let CloudWatch publish. @default a new topic that mails the escalation group */
  readonly alarmTopic?: ITopic;
  /** The age at which an open round raises an alarm. @default the saga's deadline or declared waits, its rto, and an hour */
  readonly maxOpenRound?: Duration;
}

/** A saga's alarms, and its band of the stack's dashboard. */
export class Monitoring extends Construct {
  /** Those about `rto` exist only where the saga has one. */
  readonly alarms: Partial<Record<AlarmName, Alarm>> = {};
  /** The stack's, which its sagas share. */
  readonly dashboard: SagaDashboard;
  private readonly widget: IFunction;

  /** @internal */
  constructor(
    metrics: SagaMetrics,
    id: string,
    saga: SagaParts,
    watched: Pick<Watched, 'sweeper' | 'approvals'>,
    props: MonitoringProps,
  ) {
    super(metrics, id);
    const { manifest } = saga;
    const factWatch = FactWatch.of(saga)?.reader;
    if (!factWatch) {
      Annotations.of(this).addWarningV2(
        'cdk-saga:no-stream',
        `The table of the saga ${manifest.saga} has no stream, so a changed fact raises no alarm. Use a LedgerTable, or import the table with its "tableStreamArn".`,
      );
    }
    const rules = alarmRules({ ...watched, manifest, metrics, factWatch, maxOpenRound: props.maxOpenRound });
    for (const [name, rule] of Object.entries(rules))
      this.alarms[name as AlarmName] = addAlarm(this, name, saga, name, rule);
    this.widget = decidingFunction(this, 'Widget', 'widget', saga);
    this.dashboard = SagaDashboard.of(this);
    this.dashboard.addSaga({ manifest, metrics, alarms: Object.values(this.alarms), widget: this.widget });
  }

  /** Allows opening the dashboard, and seeing and answering this saga's gates in it. */
  grantWidget(grantee: IGrantable): Grant {
    const dashboardArn = Stack.of(this).formatArn({
      service: 'cloudwatch',
      region: '',
      resource: 'dashboard',
      resourceName: this.dashboard.name,
    });
    Grant.addToPrincipal({ grantee, actions: ['cloudwatch:GetDashboard'], resourceArns: [dashboardArn] });
    return Grant.addToPrincipal({
      grantee,
      actions: ['lambda:InvokeFunction'],
      resourceArns: [this.widget.functionArn],
    });
  }
}
