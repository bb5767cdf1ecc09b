import { Names } from 'aws-cdk-lib';
import { Grant } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import {
  CustomerManagedEncryptionConfiguration,
  LogLevel,
  StateMachine,
  StateMachineType,
} from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import type { Definition } from '../compile/asl';
import { colonArn } from './arns';
import { definitionProps } from './deploys/definition-body';

/** A machine's name and ARNs, known before it exists: the functions that it calls must name it too. */
export interface MachineIdentity {
  readonly name: string;
  readonly arn: string;
  readonly executionsArn: string;
}

export function machineIdentity(saga: Construct, suffix = ''): MachineIdentity {
  const name =
    Names.uniqueResourceName(saga, { maxLength: 70, separator: '-', allowedSpecialCharacters: '-_' }) + suffix;
  return {
    name,
    arn: colonArn(saga, 'states', 'stateMachine', name),
    executionsArn: colonArn(saga, 'states', 'execution', `${name}:*`),
  };
}

export interface MachineProps {
  readonly identity: MachineIdentity;
  readonly definition: Definition;
  /** By the placeholder that the definition has for each. */
  readonly functions: ReadonlyMap<string, IFunction>;
  readonly logGroup: ILogGroup;
  readonly encryptionKey?: IKey;
  /** Functions that the definition does not call, and executions that began under an earlier one may. */
  readonly retired?: readonly IFunction[];
  readonly isExpress?: boolean;
}

/** CDK spreads a large role over several policies, but never splits a statement, which must then fit 6,144 characters. */
const FUNCTIONS_PER_STATEMENT = 16;

export function sagaStateMachine(
  scope: Construct,
  id: string,
  { identity, definition, functions, logGroup, encryptionKey, retired = [], isExpress }: MachineProps,
): StateMachine {
  const text = JSON.stringify(definition);
  const named = [...functions].filter(([name]) => text.includes(`"FunctionName":${JSON.stringify(name)}`));
  const called = new Set([...named.map(([, bound]) => bound), ...retired]);
  const machine = new StateMachine(scope, id, {
    stateMachineName: identity.name,
    ...definitionProps(scope, definition, functions),
    encryptionConfiguration: encryptionKey && new CustomerManagedEncryptionConfiguration(encryptionKey),
    tracingEnabled: true,
    ...(isExpress && { stateMachineType: StateMachineType.EXPRESS }),
    // Execution data would put users' inputs, unmasked, in the logs. Logging all of an Express run costs more than running it.
    logs: { destination: logGroup, level: isExpress ? LogLevel.ERROR : LogLevel.ALL, includeExecutionData: false },
  });
  const arns = [...called].map((each) => each.functionArn);
  for (let start = 0; start < arns.length; start += FUNCTIONS_PER_STATEMENT) {
    const resourceArns = arns.slice(start, start + FUNCTIONS_PER_STATEMENT);
    Grant.addToPrincipal({ grantee: machine, actions: ['lambda:InvokeFunction'], resourceArns });
  }
  // A run must not start before its functions may reach the ledger.
  machine.node.addDependency(...called);
  return machine;
}
