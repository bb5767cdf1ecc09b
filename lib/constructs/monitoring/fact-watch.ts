import { FilterCriteria, FilterRule, type IFunction, StartingPosition } from 'aws-cdk-lib/aws-lambda';
import { DynamoEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { sagaFunction } from '../functions/saga-function';
import type { SagaParts } from '../saga-parts';

const ID = 'FactWatch';
const TIMEOUT_MS = 30_000;

/** Reports any fact that is overwritten or removed. A stream bears two readers, so a table's sagas share this one. */
export class FactWatch extends Construct {
  /** Nothing, for a table without a stream. */
  static of(saga: SagaParts): FactWatch | undefined {
    if (!saga.table.tableStreamArn) return undefined;
    return (saga.table.node.tryFindChild(ID) as FactWatch | undefined) ?? new FactWatch(saga);
  }

  readonly reader: IFunction;

  private constructor({ table, bundler, logs, functionProps }: SagaParts) {
    super(table, ID);
    this.reader = sagaFunction(this, 'Reader', {
      memorySize: 128,
      ...functionProps,
      code: bundler.entry('fact-watch'),
      timeoutMs: TIMEOUT_MS,
      // The table may be in another stack than the saga and its logs.
      logGroup: new LogGroup(this, 'Logs', logs),
      description: 'Reports facts that are changed or removed in a ledger of sagas',
    });
    const changes = FilterCriteria.filter({
      eventName: FilterRule.or('MODIFY', 'REMOVE'),
      dynamodb: { Keys: { pk: { S: FilterRule.beginsWith('facts#') } } },
    });
    this.reader.addEventSource(
      new DynamoEventSource(table, { startingPosition: StartingPosition.TRIM_HORIZON, filters: [changes] }),
    );
  }
}
