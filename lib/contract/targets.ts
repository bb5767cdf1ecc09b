import { MINUTE_MS } from './data/durations';
import { Errors, SagaError } from './errors';
import { LONGEST_FUNCTION_MS } from './limits';

/** The longest Retry-After that is waited out. */
export const MAX_RETRY_AFTER_MS = 15 * MINUTE_MS;
/** A queue's function only sends the job, however long the worker may take. */
export const SEND_JOB_MS = 10_000;
/** Fails a Task that waits for a worker, so that its retrier runs the guard again to read the answer. */
export const JOB_ANSWERED = 'Saga.JobAnswered';

export const MACHINE_ABORTED = 'StateMachine.Aborted';
export const MACHINE_TIMED_OUT = 'StateMachine.TimedOut';
/** Status events are best effort, so a Task that waits for an execution asks after it, this often at most. */
export const EXECUTION_LOOKS = 10;

/** How long a Task of an execution that has failed or was stopped may still act: a Lambda function runs on. */
export function stragglerMs(timeoutMs: number): number {
  return Math.min(timeoutMs, LONGEST_FUNCTION_MS);
}

/** A version's or an alias's executions are named after the machine itself. */
export function executionArn(stateMachineArn: string, name: string): string {
  return `${stateMachineArn.replace(/:stateMachine:([^:]+).*/, ':execution:$1')}:${name}`;
}

export function regionOf(arn: string): string | undefined {
  return (arn.startsWith('arn:') && arn.split(':')[3]) || undefined;
}

/** The service turned the request away before its target saw it. So nothing happened, and it is worth trying again. */
export class NotTaken extends SagaError {}

/** The targets that the construct can bind by name, each with its prop. */
export const BINDING_PROPS = { lambda: 'functions', queue: 'queues', stateMachine: 'stateMachines' } as const;
export type BoundKind = keyof typeof BINDING_PROPS;

/** A request could not be made from the call's input. It was never sent, so the attempt had no effect. */
export class InvalidRequest extends SagaError {
  constructor(message: string) {
    super(Errors.invalidRequest, message);
  }
}

/**
 * The var that holds the ARN behind a name that the construct binds. A run keeps its vars, so a deploy that binds
 * the name to something else cannot send an undo where there is nothing to undo.
 */
export function bindingVar(kind: BoundKind, name: string): string {
  return `${kind}:${name}`;
}

/** Names that Step Functions and the AWS CLI use, where the SDK's package has another. */
const PACKAGE_NAMES = new Map([
  ['apigateway', 'api-gateway'],
  ['autoscaling', 'auto-scaling'],
  ['bedrockruntime', 'bedrock-runtime'],
  ['cloudwatchlogs', 'cloudwatch-logs'],
  ['cognito-idp', 'cognito-identity-provider'],
  ['cognitoidentity', 'cognito-identity'],
  ['cognitoidentityprovider', 'cognito-identity-provider'],
  ['elasticloadbalancingv2', 'elastic-load-balancing-v2'],
  ['elbv2', 'elastic-load-balancing-v2'],
  ['events', 'eventbridge'],
  ['logs', 'cloudwatch-logs'],
  ['rdsdata', 'rds-data'],
  ['redshiftdata', 'redshift-data'],
  ['route53', 'route-53'],
  ['s3api', 's3'],
  ['s3control', 's3-control'],
  ['secretsmanager', 'secrets-manager'],
  ['servicecatalog', 'service-catalog'],
  ['ssoadmin', 'sso-admin'],
  ['states', 'sfn'],
  ['stepfunctions', 'sfn'],
]);

/** What follows `@aws-sdk/client-` in the name of a service's package. */
export function sdkService(written: string): string {
  return PACKAGE_NAMES.get(written.toLowerCase()) ?? written.toLowerCase();
}

export function sdkOperation(written: string): string {
  return written.charAt(0).toUpperCase() + written.slice(1);
}
