import { Annotations, CfnOutput, RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { type ILogGroup, LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { type CompiledSaga, compileSaga } from '../compile/compile';
import { AGENT_FUNCTION, agentFunctionTimeoutMs } from '../contract/agent';
import { ADDRESS_OUTPUT, Env, type SagaAddress } from '../contract/deployment';
import { Functions } from '../contract/events';
import { CONTROL_TIMEOUT_MS, PLANNER_TIMEOUT_MS } from '../contract/limits';
import { agentsOf } from '../contract/manifest/lookup';
import type { Action, Manifest } from '../contract/manifest/manifest';
import { overridableVars } from '../contract/manifest/vars';
import { formatDiagnostic, suggest } from '../spec/diagnostic';
import { acknowledgeFindings } from './acknowledgements';
import { Approvals } from './approvals/approvals';
import { alarmsTopic } from './approvals/notices-topic';
import { LedgerArchive } from './archive';
import { grantModel } from './functions/bedrock-grant';
import { Bundler } from './functions/bundle';
import { handlerPropsResolver } from './functions/handler-props';
import { type HandlerProps, sagaFunction } from './functions/saga-function';
import { actionFunctionTimeoutMs, Targets } from './functions/targets';
import { grantLedger, LedgerTable } from './ledger-table';
import { type MachineIdentity, machineIdentity, sagaStateMachine } from './machine';
import { FactWatch } from './monitoring/fact-watch';
import { SagaMetrics } from './monitoring/metrics';
import { Monitoring } from './monitoring/monitoring';
import type { SagaProps } from './props';
import { addRecoveryTriggers } from './recovery-triggers';
import type { SagaParts } from './saga-parts';

const SWEEPER_TIMEOUT_MS = 5 * 60_000;

/** A saga, deployed: its machines, a guarded function for each action, the ledger, and recovery. */
export class Saga extends SagaMetrics {
  readonly manifest: Manifest;
  readonly stateMachine: StateMachine;
  readonly recoveryMachine: StateMachine;
  readonly table: ITable;
  /** Gets every notice, for subscribers of your own. */
  readonly topic: ITopic;
  /** Gets every alarm. */
  readonly alarmTopic: ITopic;
  readonly approvals: Approvals;
  /** The alarms and the dashboard. */
  readonly monitoring: Monitoring;
  readonly logGroup: ILogGroup;
  /** What a `SagaClient` needs to find this saga. */
  readonly address: string;
  /** The stack and the saga, by which its partitions and its metrics are named. */
  readonly ledgerScope: string;
  readonly archive?: LedgerArchive;
  private readonly main: MachineIdentity;
  private readonly recovery: MachineIdentity;
  private readonly bundler: Bundler;
  private readonly targets: Targets;
  private readonly functions = new Map<string, lambda.Function>();

  constructor(scope: Construct, id: string, props: SagaProps) {
    super(scope, id);
    const stack = Stack.of(this);
    const compiled = this.compile(props);
    const { manifest } = compiled;
    const { removalPolicy = RemovalPolicy.RETAIN, logRetention: retention = RetentionDays.THREE_MONTHS } = props;
    this.manifest = manifest;
    this.ledgerScope = `${stack.stackName}/${manifest.saga}`;
    this.table = props.table ?? new LedgerTable(this, 'Ledger', { removalPolicy });
    this.alarmTopic = props.alarmTopic ?? alarmsTopic(this, manifest);
    this.logGroup = new LogGroup(this, 'Logs', { retention, removalPolicy });
    this.main = machineIdentity(this);
    this.recovery = machineIdentity(this, '-recovery');
    this.bundler = new Bundler(manifest, compiled.directory, props.bundling);
    this.targets = new Targets(this, manifest, props, [this.main.arn, this.recovery.arn]);
    if (props.archive) {
      const shared = {
        table: this.table,
        code: this.bundler.entry('archiver'),
        logGroup: this.logGroup,
        alarmTopic: this.alarmTopic,
      };
      this.archive = LedgerArchive.of(this, { ...shared, ...(props.archive === true ? {} : props.archive) });
    }
    const address: SagaAddress = {
      archive: this.archive?.bucket.bucketName,
      scope: this.ledgerScope,
      table: this.table.tableName,
      stateMachine: this.main.arn,
      recoveryMachine: this.recovery.arn,
      ...(props.allowFaults === true && { allowsFaults: true }),
    };
    this.address = JSON.stringify(address);
    const parts: SagaParts = {
      manifest,
      ledgerScope: this.ledgerScope,
      address: this.address,
      table: this.table,
      logGroup: this.logGroup,
      logs: { retention, removalPolicy },
      alarmTopic: this.alarmTopic,
      bundler: this.bundler,
      machineArns: [this.main.arn, this.recovery.arn],
    };
    this.approvals = new Approvals(this, 'Approvals', parts, props);
    this.topic = this.approvals.topic;

    const control = this.ownFunction('Control', this.bundler.entry('control'), CONTROL_TIMEOUT_MS);
    const vars = this.targets.runVars();
    if (Object.keys(vars).length > 0) control.addEnvironment(Env.vars, stack.toJsonString(vars));
    const planner = this.ownFunction('Planner', this.bundler.entry('planner', { prompts: true }), PLANNER_TIMEOUT_MS);
    if (manifest.planner) grantModel(planner, manifest.planner.model, manifest.planner.guardrail);
    if (agentsOf(manifest).length > 0) {
      const agent = this.ownFunction(
        'Agent',
        this.bundler.entry('agent', { prompts: true }),
        agentFunctionTimeoutMs(manifest),
      );
      for (const { model, guardrail } of agentsOf(manifest)) grantModel(agent, model, guardrail);
      this.functions.set(AGENT_FUNCTION, agent);
    }
    this.functions.set(Functions.control, control).set(Functions.planner, planner);
    const actions = new Construct(this, 'Actions');
    const propsFor = handlerPropsResolver(manifest, props.handlerProps);
    for (const action of manifest.actions) {
      this.functions.set(
        Functions.actionPrefix + action.name,
        this.actionFunction(actions, action, propsFor(action.name)),
      );
    }

    const shared = { functions: this.functions, logGroup: this.logGroup };
    this.stateMachine = sagaStateMachine(this, 'Machine', {
      ...shared,
      identity: this.main,
      definition: compiled.definition,
    });
    this.recoveryMachine = sagaStateMachine(this, 'Recovery', {
      ...shared,
      identity: this.recovery,
      definition: compiled.recovery,
    });
    const sweeper = this.ownFunction('Sweeper', this.bundler.entry('sweeper'), SWEEPER_TIMEOUT_MS);
    addRecoveryTriggers(this, this.main, this.recovery, sweeper);
    this.approvals.letWatch(sweeper);
    this.monitoring = new Monitoring(this, 'Monitoring', parts, { sweeper, approvals: this.approvals }, props);
    new CfnOutput(this, 'Address', { value: this.address, description: ADDRESS_OUTPUT });
    acknowledgeFindings(this, FactWatch.of(parts));
  }

  /** An action's function, to grant it what it needs or to add to its environment. */
  handler(action: string): lambda.Function {
    const found = this.functions.get(Functions.actionPrefix + action);
    if (found) return found;
    throw new Error(
      `The saga ${this.manifest.saga} has no action "${action}". ${suggest(
        action,
        this.manifest.actions.map(({ name }) => name),
      )}`,
    );
  }

  /** Allows `start`, `get` and `wait`. */
  grantStart(grantee: IGrantable): Grant {
    this.grantRead(grantee);
    return Grant.addToPrincipal({ grantee, actions: ['states:StartExecution'], resourceArns: [this.main.arn] });
  }

  /** Allows reading runs and their audit log. A function is also given the saga's address, if it has none yet. */
  grantRead(grantee: IGrantable): Grant {
    this.giveAddress(grantee);
    this.archive?.grantRead(grantee);
    const resourceArns = [this.main.executionsArn, this.recovery.executionsArn];
    Grant.addToPrincipal({
      grantee,
      actions: ['states:DescribeExecution', 'states:GetExecutionHistory'],
      resourceArns,
    });
    Grant.addToPrincipal({
      grantee,
      actions: ['cloudformation:DescribeStacks'],
      resourceArns: [Stack.of(this).stackId],
    });
    return grantLedger(this.table, this.ledgerScope, grantee, 'read');
  }

  /** Allows reading, and deciding gates, signalling, cancelling, undoing, resuming and resolving. */
  grantOperate(grantee: IGrantable): Grant {
    this.grantRead(grantee);
    this.monitoring.grantWidget(grantee);
    return this.grantProtocol(grantee);
  }

  /** Allows a queue's worker `complete`, `fail` and `heartbeat`. A function is also given the saga's address. */
  grantWork(grantee: IGrantable): Grant {
    this.giveAddress(grantee);
    this.targets.grantWake(grantee);
    return grantLedger(this.table, this.ledgerScope, grantee, 'append');
  }

  private grantProtocol(grantee: IGrantable): Grant {
    const machines = [this.main.arn, this.recovery.arn];
    Grant.addToPrincipal({
      grantee,
      actions: ['states:SendTaskSuccess', 'states:SendTaskFailure'],
      resourceArns: machines,
    });
    Grant.addToPrincipal({ grantee, actions: ['states:StartExecution'], resourceArns: [this.recovery.arn] });
    return grantLedger(this.table, this.ledgerScope, grantee, 'operate');
  }

  private giveAddress(grantee: IGrantable): void {
    if (!(grantee instanceof lambda.Function) || grantee.node.tryFindChild(Env.address)) return;
    // The child only marks the function, so that a second saga's grant does not repoint it.
    new Construct(grantee, Env.address);
    grantee.addEnvironment(Env.address, this.address);
  }

  private compile({ spec, approvers, vars = {} }: SagaProps): CompiledSaga {
    const compiled = compileSaga(spec, { approvers, varNames: Object.keys(vars) });
    const { manifest } = compiled;
    for (const warning of compiled.warnings)
      Annotations.of(this).addWarningV2(`cdk-saga:${warning.rule}`, formatDiagnostic(warning));
    if (Token.isUnresolved(JSON.stringify(manifest))) {
      throw new Error(
        `The saga ${manifest.saga} has a CDK token in its spec or its approvers, which are fixed at synth. Pass the value in "vars".`,
      );
    }
    const known = Object.keys(overridableVars(manifest));
    const unknown = Object.keys(vars).find((name) => !known.includes(name));
    if (unknown)
      throw new Error(
        `The saga ${manifest.saga} has no var "${unknown}". ${suggest(unknown, known, 'Declare it under "vars".')}`,
      );
    const twin = Stack.of(this)
      .node.findAll()
      .find((other) => other instanceof Saga && other.manifest?.saga === manifest.saga);
    if (twin)
      throw new Error(
        `${twin.node.path} already deploys a saga named ${manifest.saga} in this stack. Rename one, or use another stack.`,
      );
    return compiled;
  }

  /** A function that runs the protocol itself. */
  private ownFunction(id: string, code: lambda.Code, timeoutMs: number): lambda.Function {
    const environment = { [Env.address]: this.address };
    const created = sagaFunction(this, id, {
      code,
      timeoutMs,
      environment,
      logGroup: this.logGroup,
      description: `${id} of the saga ${this.manifest.saga}`,
    });
    this.grantProtocol(created);
    this.approvals.letNotify(created);

    return created;
  }

  private actionFunction(scope: Construct, action: Action, props: HandlerProps): lambda.Function {
    const { name, target } = action;
    const created = sagaFunction(scope, name, {
      description: `The action ${name} of the saga ${this.manifest.saga}`,
      ...props,
      logGroup: props.logGroup ?? this.logGroup,
      code: target.kind === 'handler' ? this.bundler.handlers(target.module) : this.bundler.entry('target'),
      timeoutMs: actionFunctionTimeoutMs(action),
    });
    this.targets.grant(action, created);
    this.giveAddress(created);
    grantLedger(this.table, this.ledgerScope, created, 'append');
    return created;
  }
}
