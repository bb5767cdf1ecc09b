import { Annotations, Duration } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Construct } from 'constructs';
import { Env } from '../contract/deployment';
import { LONGEST_FUNCTION_MS, SHORTEST_RETENTION_MS } from '../contract/limits';
import type { LedgerArchive } from './archive';
import { grantPartitions } from './ledger-table';
import { addAlarm, whenFailing } from './monitoring/alarms';
import { ownFunction, type SagaParts } from './saga-parts';

const HOURLY = Duration.hours(1);

/** Removes closed runs once they are old. Its role is the only one that can delete a fact. */
export class Retention extends Construct {
  constructor(scope: Construct, id: string, saga: SagaParts, keep: Duration, archive: LedgerArchive | undefined) {
    super(scope, id);
    if (!(keep instanceof Duration) || keep.isUnresolved() || keep.toMilliseconds() < SHORTEST_RETENTION_MS)
      throw new Error('"retention" takes a Duration of a day or more, such as Duration.days(400), and no token.');
    if (!archive) {
      const message = 'There is no "archive", so the audit log of a run that "retention" removes is gone for good.';
      Annotations.of(this).addWarningV2('cdk-saga:retention-without-archive', message);
    }
    const { table, ledgerScope } = saga;
    const remover = ownFunction(this, 'Remover', saga.bundler.entry('retention'), LONGEST_FUNCTION_MS, saga);
    remover.addEnvironment(Env.retention, String(keep.toMilliseconds()));
    remover.configureAsyncInvoke({ retryAttempts: 0 });
    const runs = `facts#${ledgerScope}#run#*`;
    const side = ['runs', 'runs#*', 'keys'].map((name) => `side#${ledgerScope}#${name}`);
    grantPartitions(table, remover, ['BatchGetItem', 'Query'], [`facts#${ledgerScope}#*`, ...side]);
    grantPartitions(table, remover, ['PutItem'], [runs]);
    grantPartitions(table, remover, ['DeleteItem'], [runs, ...side]);
    archive?.grantRead(remover);
    new Rule(this, 'Hourly', {
      description: 'Removes runs that are past their retention',
      schedule: Schedule.rate(HOURLY),
      targets: [new LambdaFunction(remover, { retryAttempts: 0 })],
    });
    const advice = "Runs that are past their retention are not being removed. The function's log says why.";
    addAlarm(this, 'Failing', saga, 'RetentionFailing', whenFailing(remover.metricErrors({ period: HOURLY }), advice));
  }
}
