import { Annotations, ArnFormat, Stack, Token } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { StateMachine, StateMachineType } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { formatDuration } from '../../contract/data/durations';
import { expressionIn } from '../../contract/data/expression';
import { type JsonObject, own } from '../../contract/data/json';
import { messageOf } from '../../contract/errors';
import { awaitsExecution, isJob } from '../../contract/manifest/jobs';
import type { Action, Manifest, Target } from '../../contract/manifest/manifest';
import { varsOfAction } from '../../contract/manifest/vars';
import { BINDING_PROPS, type BoundKind, bindingVar } from '../../contract/targets';
import { suggest } from '../../spec/diagnostic';
import { colonArn, isArn, secretArns } from '../arns';
import type { SagaProps } from '../props';
import { iamActionsFor, whyUnknown } from './iam/aws-permissions';
import { namesAtSynth, namingSettings } from './target-settings';

type Of<Kind extends Target['kind']> = Extract<Target, { kind: Kind }>;

function allow(grantee: IGrantable, actions: string[], resourceArns: string[]): Grant {
  return Grant.addToPrincipal({ grantee, actions, resourceArns });
}

/** What a saga's targets name, and the least that each function needs to reach it. */
export class Targets {
  constructor(
    private readonly saga: Construct,
    private readonly manifest: Manifest,
    private readonly props: Pick<SagaProps, 'vars' | (typeof BINDING_PROPS)[BoundKind]>,
    /** The machines whose Tasks wait for jobs. */
    private readonly machineArns: string[],
  ) {}

  /** The construct's vars, and the ARN behind each name that it binds. */
  runVars(): JsonObject {
    const vars = { ...this.props.vars };
    for (const { target } of this.manifest.actions) {
      const [name, arn] = this.bindingOf(target) ?? [];
      if (name && arn) vars[name] = arn;
    }
    return vars;
  }

  private bindingOf(target: Target): [name: string, arn: string | undefined] | undefined {
    switch (target.kind) {
      case 'lambda':
        return [bindingVar(target.kind, target.function), own(this.props.functions, target.function)?.functionArn];
      case 'queue':
        return [bindingVar(target.kind, target.queue), own(this.props.queues, target.queue)?.queueArn];
      case 'stateMachine':
        return [
          bindingVar(target.kind, target.machine),
          own(this.props.stateMachines, target.machine)?.stateMachineArn,
        ];
      case 'handler':
      case 'aws':
      case 'http':
      case 'mcp':
        return undefined;
    }
  }

  /** Files that share an action may each give its settings other vars, and its function serves them all. */
  grant(action: Action, grantee: IGrantable): void {
    if (isJob(action)) allow(grantee, ['states:SendTaskSuccess', 'states:SendTaskFailure'], this.machineArns);
    this.withEachVars(action, (vars) => this.grantWith(vars, action, grantee));
  }

  /** By action, what its target names through a binding or a var, and so can change while the saga does not. */
  indirectNames(): Record<string, string[]> {
    const bound = this.runVars();
    const entries = this.manifest.actions.flatMap((action) => {
      const { target } = action;
      const [variable = ''] = this.bindingOf(target) ?? [];
      const computed = namingSettings(target).filter((setting) => expressionIn(setting) !== undefined);
      const names = this.withEachVars(action, (vars) => computed.flatMap((setting) => namesAtSynth(setting, vars)));
      const all = [...names.flat(), ...(typeof bound[variable] === 'string' ? [bound[variable]] : [])];
      return all.length > 0 ? [[action.name, all] as const] : [];
    });
    return Object.fromEntries(entries);
  }

  /** The ARNs, without a version or an alias, of the machines whose executions end attempts. */
  awaitedMachines(): string[] {
    return this.machines('stateMachine');
  }

  /** Allows seeing how the executions of `stateMachine` targets stand, and stopping them. */
  grantFollow(grantee: IGrantable, actions = ['states:DescribeExecution', 'states:StopExecution']): void {
    const executions = this.machines('execution').map((arn) => `${arn}:*`);
    if (executions.length > 0) allow(grantee, actions, executions);
  }

  private machines(resource: 'stateMachine' | 'execution'): string[] {
    const stack = Stack.of(this.saga);
    const arns = this.manifest.actions.flatMap((action) => {
      const { target } = action;
      const isAwaited = target.kind === 'stateMachine' && awaitsExecution(action);
      return isAwaited ? this.withEachVars(action, (vars) => this.machineArn(target, vars)) : [];
    });
    return [...new Set(arns)].map((arn) => {
      const parts = stack.splitArn(arn, ArnFormat.COLON_RESOURCE_NAME);
      const { resourceName = '' } = parts;
      const name = Token.isUnresolved(resourceName) ? resourceName : resourceName.split(':')[0];
      return stack.formatArn({ ...parts, service: 'states', resource, resourceName: name });
    });
  }

  private machineArn({ machine }: Of<'stateMachine'>, vars: JsonObject): string {
    const bound = own(this.props.stateMachines, machine);
    if (bound instanceof StateMachine && bound.stateMachineType === StateMachineType.EXPRESS)
      throw new Error(`"${machine}" is an Express machine, which may run twice for one key. Use a Standard one.`);
    const arn = bound?.stateMachineArn ?? this.unbound(machine, 'stateMachine', vars);
    if (!Token.isUnresolved(arn) && !/^arn:[^:]+:states:[^:]+:\d+:stateMachine:./.test(arn))
      throw new Error(`${JSON.stringify(arn)} is not a state machine's ARN.`);
    return arn;
  }

  private withEachVars<T>({ name }: Action, use: (vars: JsonObject) => T): T[] {
    try {
      return varsOfAction(this.manifest, name, this.props.vars).map(use);
    } catch (error) {
      throw new Error(`The action "${name}" of the saga ${this.manifest.saga}: ${messageOf(error)}`);
    }
  }

  /** Allows waking a Task that waits for a job, and keeping it waiting. */
  grantWake(grantee: IGrantable): Grant {
    return allow(grantee, ['states:SendTaskFailure', 'states:SendTaskHeartbeat'], this.machineArns);
  }

  private grantWith(vars: JsonObject, action: Action, grantee: IGrantable): void {
    const { name, target, timeoutMs } = action;
    switch (target.kind) {
      case 'handler':
        break;
      case 'aws':
        this.grantAws(action, target, vars, grantee);
        break;
      case 'lambda':
        this.grantLambda(name, target, timeoutMs, vars, grantee);
        break;
      case 'queue':
        this.grantQueue(target, vars, grantee);
        break;
      case 'stateMachine':
        allow(grantee, ['states:StartExecution'], [this.machineArn(target, vars)]);
        break;
      case 'http':
      case 'mcp':
        if ('command' in target && target.command)
          throw new Error('"mcp.command" is for local runs. Serve it over Streamable HTTP, and give its "url".');
        if (target.secret) this.grantSecret(this.oneName(target.secret, vars), grantee);
        break;
      default:
        target satisfies never;
    }
  }

  private grantAws(
    { name: action, iamActions }: Action,
    { service, operation, resources }: Of<'aws'>,
    vars: JsonObject,
    grantee: IGrantable,
  ): void {
    const arns = resources.flatMap((resource) => namesAtSynth(resource, vars));
    const wrong = arns.find((arn) => arn !== '*' && !isArn(arn));
    if (wrong) throw new Error(`"resources" takes ARNs or "*", and has ${JSON.stringify(wrong)}.`);
    const actions = [...(iamActions ?? iamActionsFor(service, operation))];
    const unknown = actions.flatMap((each) => whyUnknown(each) ?? []).join(' ');
    const fix = `Unless that is newer than cdk-saga, "${action}" will be denied. List IAM's names under its "iamActions".`;
    if (unknown) this.warn('unknown-iam-action', `${unknown} ${fix}`);
    if (arns.length > 0) allow(grantee, actions, arns);
    else this.warn('no-resources', `"${action}" lists no "resources", so it is not allowed ${service}:${operation}.`);
  }

  private grantLambda(
    action: string,
    target: Of<'lambda'>,
    timeoutMs: number,
    vars: JsonObject,
    grantee: IGrantable,
  ): void {
    const bound = own(this.props.functions, target.function);
    if (!bound) {
      const name = this.unbound(target.function, 'lambda', vars);
      allow(grantee, ['lambda:InvokeFunction'], [isArn(name) ? name : colonArn(this.saga, 'lambda', 'function', name)]);
      return;
    }
    // The bound ARN, an alias's too. `grantInvoke` would add a wildcard for every version.
    bound.grantInvokeLatestVersion(grantee);
    const ownTimeout = bound instanceof LambdaFunction ? bound.timeout : undefined;
    const runsMs = ownTimeout && !ownTimeout.isUnresolved() ? ownTimeout.toMilliseconds() : 0;
    const isOutlived = this.manifest.steps.some(
      (step) =>
        step.kind === 'action' &&
        step.call.action === action &&
        step.effect.kind !== 'read-only' &&
        step.call.timeoutMs + step.settleMs < runsMs,
    );
    if (!isOutlived) return;
    this.warn(
      'function-outlives-step',
      `The function behind "${action}" may run for ${formatDuration(runsMs)}, and the saga waits ${formatDuration(timeoutMs)}, so it could act after its undo. Raise the step's "timeout" or "settle".`,
    );
  }

  private grantQueue({ queue }: Of<'queue'>, vars: JsonObject, grantee: IGrantable): void {
    const bound = own(this.props.queues, queue);
    bound?.encryptionMasterKey?.grant(grantee, 'kms:GenerateDataKey', 'kms:Decrypt');
    if (bound) bound.grant(grantee, 'sqs:SendMessage');
    else allow(grantee, ['sqs:SendMessage'], [this.queueArn(this.unbound(queue, 'queue', vars))]);
  }

  private queueArn(queue: string): string {
    if (isArn(queue)) return queue;
    const [, region, account, resource] = /^https:\/\/sqs\.([^./]+)\.[^/]+\/([^/]+)\/([^/]+)$/.exec(queue) ?? [];
    if (!resource) throw new Error(`${JSON.stringify(queue)} is neither a queue's ARN nor its URL.`);
    return Stack.of(this.saga).formatArn({ service: 'sqs', region, account, resource });
  }

  private grantSecret(name: string, grantee: IGrantable): void {
    allow(grantee, ['secretsmanager:GetSecretValue'], secretArns(this.saga, name));
  }

  private unbound(written: string, kind: BoundKind, vars: JsonObject): string {
    const prop = BINDING_PROPS[kind];
    if (expressionIn(written) !== undefined || /^(arn|https):/.test(written)) return this.oneName(written, vars);
    const fix = `Pass ${prop}: { ${JSON.stringify(written)}: ... } to the construct, or write an ARN.`;
    throw new Error(`"${prop}" has no "${written}". ${suggest(written, Object.keys(this.props[prop] ?? {}), fix)}`);
  }

  private oneName(written: string, vars: JsonObject): string {
    const [name, ...more] = namesAtSynth(written, vars);
    if (name === undefined || more.length > 0) throw new Error(`${written} must give one name, and gives a list.`);
    return name;
  }

  private warn(id: string, message: string): void {
    Annotations.of(this.saga).addWarningV2(`cdk-saga:${id}`, message);
  }
}
