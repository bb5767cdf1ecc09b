import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { BundleOptions } from '../bundle/settings';
import type { Json } from '../contract/data/json';
import type { ActionName } from '../spec/define-saga';
import type { SpecInput } from '../spec/load';
import type { ApprovalEndpoint } from './approvals/approval-endpoint';
import type { ApprovalProps } from './approvals/approvals';
import type { ArchiveOptions } from './archive';
import type { ActionDefaults, ActionProps, FunctionProps, HandlerPropsByAction } from './functions/handler-props';
import type { MonitoringProps } from './monitoring/monitoring';

/** With a `spec` from `defineSaga`, the compiler knows the names of the actions. */
export interface SagaProps<Spec extends SpecInput = SpecInput> extends ApprovalProps, MonitoringProps {
  /** The saga's file, or the value that its YAML would have. `defineSaga` has the compiler check such a value. */
  readonly spec: Spec;
  /** Overrides the spec's `vars`; `saga.name` only that included saga's. CDK tokens are allowed. @default the spec's */
  readonly vars?: Readonly<Record<string, Json>>;
  /** Lambda settings for the functions of all actions. @default 512 MB on arm64 */
  readonly actionDefaults?: ActionDefaults;
  /** Lambda settings by the name of an action. They go over `actionDefaults`. @default none */
  readonly actionProps?: { readonly [Action in ActionName<Spec>]?: ActionProps };
  /** `actionDefaults` and `actionProps` in one object, which the compiler cannot check. @default none */
  readonly handlerProps?: HandlerPropsByAction;
  /** Settings for every function of the saga, its own included. Those for actions go over them. @default none */
  readonly functionProps?: FunctionProps;
  /** One function and one role for each handlers module. An action with settings of its own keeps its own. @default false */
  readonly sharedFunction?: boolean;
  /** Encrypts the table, the topics, the logs, the machines, the archive and each function's environment. @default AWS's keys */
  readonly encryptionKey?: IKey;
  /** What happens to a deploy that endangers open runs, and to a deletion under them. @default 'fail' */
  readonly deployGuard?: 'fail' | 'warn' | false;
  /** The functions that `lambda` targets name. @default none */
  readonly functions?: Readonly<Record<string, IFunction>>;
  /** The queues that `queue` targets name. @default none */
  readonly queues?: Readonly<Record<string, IQueue>>;
  /** The machines that `stateMachine` targets name. @default none */
  readonly stateMachines?: Readonly<Record<string, IStateMachine>>;
  /** Serves the callbacks, for a domain or a rate of your own. @default one for the stack, at 200 requests a second */
  readonly callbackEndpoint?: ApprovalEndpoint;
  /** Replaces the spec's groups of the same names; `saga.name` only that included saga's. @default the spec's */
  readonly approvers?: Readonly<Record<string, readonly string[]>>;
  /** A table to share, such as another saga's. @default a new LedgerTable */
  readonly table?: ITable;
  /** Gets an event for each closing and each gate. @default none, or the default bus once an `on` method is called */
  readonly eventBus?: IEventBus;
  /** Copy every fact to S3 with Object Lock, for `saga audit --verify`. @default false */
  readonly archive?: boolean | ArchiveOptions;
  /** How long a closed run is kept, from a day up. With `archive`, a run goes only once all of it is there. @default for ever */
  readonly retention?: Duration;
  /** Lets whoever may start a run put faults into it, with `saga run --fail`. For test stacks. @default false */
  readonly allowFaults?: boolean;
  /** What happens to the table and the logs when the stack is deleted. @default RemovalPolicy.RETAIN */
  readonly removalPolicy?: RemovalPolicy;
  /** @default RetentionDays.THREE_MONTHS */
  readonly logRetention?: RetentionDays;
  /** @default everything but the AWS SDK is bundled */
  readonly bundling?: BundleOptions;
}
