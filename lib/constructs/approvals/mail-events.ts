import { Duration } from 'aws-cdk-lib';
import { Metric, Stats } from 'aws-cdk-lib/aws-cloudwatch';
import { CloudWatchDimensionSource, ConfigurationSet, EmailSendingEvent, EventDestination } from 'aws-cdk-lib/aws-ses';
import type { Construct } from 'constructs';

/** SES tags each mail with the configuration set that it was sent with. */
const SET_TAG = 'ses:configuration-set';

/** SES accepts a mail and learns only later that it bounced. It counts that for mail sent with this set. */
export class MailEvents extends ConfigurationSet {
  /** Mails that bounced. */
  readonly bounces: Metric;

  /** @internal */
  constructor(scope: Construct, id: string) {
    super(scope, id);
    this.addEventDestination('Bounces', {
      events: [EmailSendingEvent.BOUNCE],
      destination: EventDestination.cloudWatchDimensions([
        { name: SET_TAG, source: CloudWatchDimensionSource.MESSAGE_TAG, defaultValue: 'none' },
      ]),
    });
    this.bounces = new Metric({
      namespace: 'AWS/SES',
      metricName: 'Bounce',
      dimensionsMap: { [SET_TAG]: this.configurationSetName },
      period: Duration.minutes(5),
      statistic: Stats.SUM,
    });
  }
}
