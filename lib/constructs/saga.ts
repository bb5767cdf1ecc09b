import { Annotations, CfnOutput, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { type ILogGroup, LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct, IConstruct } from 'constructs';
import { AGENT_FUNCTION, agentFunctionTimeoutMs } from '../contract/agent';
import { MINUTE_MS } from '../contract/data/durations';
import { ADDRESS_OUTPUT, Env, type SagaAddress } from '../contract/deployment';
import { Functions } from '../contract/events';
import { CONTROL_TIMEOUT_MS, PLANNER_TIMEOUT_MS } from '../contract/limits';
import { agentsOf, askingAgentsOf, changesHands, outsideAgentsOf } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { suggest } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import { acknowledgeFindings } from './acknowledgements';
import { Approvals } from './approvals/approvals';
import { LedgerArchive } from './archive';
import { compileProps } from './compile-props';
import { DeployGuard } from './deploys/deploy-guard';
import { letCloudWatchUse } from './encryption';
import { actionFunctions } from './functions/action-functions';
import { grantModel } from './functions/bedrock-grant';
import { Bundler } from './functions/bundle';
import { checkFunctionProps } from './functions/handler-props';
import { shareSecurityGroups } from './functions/network';
import { Targets } from './functions/targets';
import { SagaIntegrations } from './integrations/saga-integrations';
import { Jobs } from './jobs';
import { grantAttempts, grantLedger, LedgerTable } from './ledger-table';
import { vendedLogName } from './logs';
import { type MachineIdentity, machineIdentity, sagaStateMachine } from './machine';
import { alarmsTopic } from './monitoring/alarms';
import { SagaDashboard } from './monitoring/dashboard';
import { FactWatch } from './monitoring/fact-watch';
import { Monitoring } from './monitoring/monitoring';
import type { SagaProps } from './props';
import { addRecoveryTriggers } from './recovery-triggers';
import { Retention } from './retention';
import { decidingFunction, giveAddress, grantDeciding, ownFunction, type SagaParts } from './saga-parts';
import { checkSharedParts } from './shared-parts';

const SWEEPER_TIMEOUT_MS = 5 * MINUTE_MS;

/** A saga, deployed: its machines, a guarded function for each action, the ledger, and recovery. */
export class Saga<Spec extends SpecInput = SpecInput> extends SagaIntegrations {
  /** The compiled saga, as its runs record it. */
  readonly manifest: Manifest;
  /** Takes runs forward, and rolls them back. */
  readonly stateMachine: StateMachine;
  /** Finishes a rollback from the ledger, where no execution of the saga can. */
  readonly recoveryMachine: StateMachine;
  /** Only where the saga says `express: true`. Start runs here; `stateMachine` still takes plain starts. */
  readonly expressMachine?: StateMachine;
  /** The ledger. */
  readonly table: ITable;
  /** Gets every notice, for subscribers of your own. */
  readonly topic: ITopic;
  /** Gets every alarm. */
  readonly alarmTopic: ITopic;
  /** How the saga reaches people. */
  readonly approvals: Approvals;
  /** The alarms and the dashboard. */
  readonly monitoring: Monitoring;
  /** Of the functions. */
  readonly logGroup: ILogGroup;
  /** Of the state machines. */
  readonly machineLogGroup: ILogGroup;
  /** What a `SagaClient` needs to find this saga. */
  readonly address: string;
  /** The stack and the saga, by which its partitions and its metrics are named. */
  readonly ledgerScope: string;
  /** Only with the `archive` prop. */
  readonly archive?: LedgerArchive;
  private readonly main: MachineIdentity;
  private readonly recovery: MachineIdentity;
  /** @internal */
  protected readonly parts: SagaParts;
  private readonly targets: Targets;
  private readonly jobs: Jobs;
  private readonly caller?: lambda.Function;
  private readonly functions = new Map<string, lambda.Function>();

  constructor(scope: Construct, id: string, props: SagaProps<Spec>) {
    super(scope, id);
    const compiled = compileProps(this, props);
    const { manifest } = compiled;
    const { removalPolicy = RemovalPolicy.RETAIN, logRetention: retention = RetentionDays.THREE_MONTHS } = props;
    const { encryptionKey, functionProps = {} } = props;
    const logs = { retention, removalPolicy, encryptionKey };
    this.refuseTwin(manifest);
    checkFunctionProps(functionProps);
    shareSecurityGroups(this);
    if (encryptionKey) letCloudWatchUse(encryptionKey, this);
    this.manifest = manifest;
    this.ledgerScope = `${Stack.of(this).stackName}/${manifest.saga}`;
    this.table = props.table ?? new LedgerTable(this, 'Ledger', { removalPolicy, encryptionKey });
    this.alarmTopic = props.alarmTopic ?? alarmsTopic(this, manifest, encryptionKey);
    this.logGroup = new LogGroup(this, 'Logs', logs);
    const logGroupName = vendedLogName('states', this.logGroup.logGroupName);
    this.machineLogGroup = new LogGroup(this, 'MachineLogs', { ...logs, logGroupName });
    this.main = machineIdentity(this);
    this.recovery = machineIdentity(this, '-recovery');
    const machineArns = [this.main.arn, this.recovery.arn];
    this.targets = new Targets(this, manifest, props, machineArns);
    const unaddressed: Omit<SagaParts, 'address'> = {
      manifest,
      ledgerScope: this.ledgerScope,
      table: this.table,
      logGroup: this.logGroup,
      logs,
      functionProps: { environmentEncryption: encryptionKey, ...functionProps },
      encryptionKey,
      alarmTopic: this.alarmTopic,
      bundler: new Bundler(manifest, compiled.directory, props.bundling, (id, message) =>
        Annotations.of(this).addWarningV2(id, message),
      ),
      machineArns,
      express: manifest.express && machineIdentity(this, '-express'),
    };
    if (props.archive) this.archive = LedgerArchive.of(this, unaddressed, props.archive === true ? {} : props.archive);
    const address: SagaAddress = {
      scope: this.ledgerScope,
      table: this.table.tableName,
      stateMachine: this.main.arn,
      recoveryMachine: this.recovery.arn,
      expressMachine: unaddressed.express?.arn,
    };
    this.address = JSON.stringify({
      archive: this.archive?.bucket.bucketName,
      ...address,
      ...(props.allowFaults === true && { allowsFaults: true }),
    } satisfies SagaAddress);
    const parts = { ...unaddressed, address: this.address };
    this.parts = parts;
    if (outsideAgentsOf(manifest).length > 0) {
      this.caller = decidingFunction(this, 'Caller', 'caller', parts);
      this.grantProtocol(this.caller);
      // The saga's own functions keep the address without it, since that one is among them.
      this.address = JSON.stringify({ ...JSON.parse(parts.address), caller: this.caller.functionArn });
    }
    this.approvals = new Approvals(this, 'Approvals', parts, props);
    this.topic = this.approvals.topic;
    this.jobs = new Jobs(this, 'Jobs', parts, this.targets, props.callbackEndpoint);
    this.addFunctions(props);

    const retired = manifest.actions.flatMap(({ name, retired }) => (retired ? this.handler(name) : []));
    const shared = { functions: this.functions, logGroup: this.machineLogGroup, encryptionKey, retired };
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
    const sweeper = this.protocolFunction('Sweeper', parts.bundler.entry('sweeper'), SWEEPER_TIMEOUT_MS);
    if (parts.express && compiled.express) {
      const own = { identity: parts.express, definition: compiled.express, isExpress: true };
      this.expressMachine = sagaStateMachine(this, 'Express', { ...shared, ...own });
      // A run must not be handed to a machine that a deploy has yet to teach how to take it.
      this.expressMachine.node.addDependency(this.stateMachine);
    }
    for (const grantee of changesHands(manifest)
      ? [sweeper, this.functions.get(Functions.planner) as lambda.Function]
      : [])
      Grant.addToPrincipal({ grantee, actions: ['states:StartExecution'], resourceArns: [this.main.arn] });
    addRecoveryTriggers(this, this.main, this.recovery, sweeper, encryptionKey !== undefined);
    this.approvals.letWatch(sweeper);
    this.monitoring = new Monitoring(this, 'Monitoring', parts, { sweeper, approvals: this.approvals }, props);
    // By then the guard's first data point has arrived.
    this.monitoring.alarms.SweeperSilent?.node.addDependency(this.stateMachine);
    if (props.retention !== undefined) new Retention(this, 'Retention', parts, props.retention, this.archive);
    this.guardDeploys(address, props);
    if (props.eventBus) this.announcer(props.eventBus);
    new CfnOutput(this, 'Address', { value: this.address, description: ADDRESS_OUTPUT });
    acknowledgeFindings(this, FactWatch.of(parts));
    checkSharedParts(this, props, {
      watch: FactWatch.of(parts),
      archive: this.archive,
      links: this.approvals.endpoint,
      callbacks: this.jobs.endpoint,
    });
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

  /** Allows `start`, `run`, `get` and `wait`. */
  grantStart(grantee: IGrantable): Grant {
    this.grantRead(grantee);
    const { express } = this.parts;
    const actions = ['states:StartExecution', 'states:StartSyncExecution'];
    if (express) Grant.addToPrincipal({ grantee, actions, resourceArns: [express.arn] });
    return Grant.addToPrincipal({ grantee, actions: ['states:StartExecution'], resourceArns: [this.main.arn] });
  }

  /** Allows reading runs and their audit log. A function is also given the saga's address, if it has none yet. */
  grantRead(grantee: IGrantable): Grant {
    this.giveAddress(grantee);
    this.archive?.grantRead(grantee);
    this.parts.encryptionKey?.grantDecrypt(grantee);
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
    if (this.caller) this.grantCall(grantee);
    return this.grantProtocol(grantee);
  }

  /**
   * Allows `agent(run)` and nothing else: no approval, no fact, and no rollback of a run that is out of its agent's hands.
   * It is the right to call a function that does only that. A function is also given the saga's address.
   */
  grantCall(grantee: IGrantable): Grant {
    if (!this.caller)
      throw new Error(`The saga ${this.manifest.saga} has no outside agent. Give its agent "external: true".`);
    this.giveAddress(grantee);
    return Grant.addToPrincipal({
      grantee,
      actions: ['lambda:InvokeFunction'],
      resourceArns: [this.caller.functionArn],
    });
  }

  /** Allows a queue's worker `complete`, `fail` and `heartbeat`. A function is also given the saga's address. */
  grantWork(grantee: IGrantable): Grant {
    this.giveAddress(grantee);
    this.targets.grantWake(grantee);
    this.parts.encryptionKey?.grantDecrypt(grantee);
    return grantAttempts(this.table, this.ledgerScope, grantee, true);
  }

  private grantProtocol(grantee: IGrantable): Grant {
    Grant.addToPrincipal({ grantee, actions: ['states:StartExecution'], resourceArns: [this.recovery.arn] });
    return grantDeciding(this.parts, grantee);
  }

  private giveAddress(grantee: IGrantable): void {
    if (grantee instanceof lambda.Function) giveAddress(grantee, this.address);
  }

  private refuseTwin({ saga }: Manifest): void {
    const twin = Stack.of(this)
      .node.findAll()
      .find((other) => other instanceof Saga && other.manifest?.saga === saga);
    if (twin)
      throw new Error(
        `${twin.node.path} already deploys a saga named ${saga} in this stack. Rename one, or use another stack.`,
      );
  }

  /** Those that the machines call. */
  private addFunctions(props: SagaProps): void {
    const { manifest, bundler } = this.parts;
    const control = this.protocolFunction('Control', bundler.entry('control'), CONTROL_TIMEOUT_MS);
    const vars = this.targets.runVars();
    if (Object.keys(vars).length > 0) control.addEnvironment(Env.vars, Stack.of(this).toJsonString(vars));
    const planner = this.protocolFunction('Planner', bundler.entry('planner', { prompts: true }), PLANNER_TIMEOUT_MS);
    if (manifest.planner) grantModel(planner, manifest.planner.model, manifest.planner.guardrail);
    if (agentsOf(manifest).length > 0) {
      const code = bundler.entry('agent', { prompts: true });
      const agent = this.protocolFunction('Agent', code, agentFunctionTimeoutMs(manifest));
      for (const { model, guardrail } of askingAgentsOf(manifest)) grantModel(agent, model, guardrail);
      this.functions.set(AGENT_FUNCTION, agent);
    }
    for (const each of [control, planner]) this.targets.grantFollow(each);
    this.functions.set(Functions.control, control).set(Functions.planner, planner);
    for (const [name, created] of actionFunctions(this, this.parts, this.targets, props, this.jobs.callbacks))
      this.functions.set(Functions.actionPrefix + name, created);
  }

  private protocolFunction(id: string, code: lambda.Code, timeoutMs: number): lambda.Function {
    const created = ownFunction(this, id, code, timeoutMs, this.parts);
    this.grantProtocol(created);
    this.approvals.letNotify(created);
    return created;
  }

  private guardDeploys(address: SagaAddress, { deployGuard = 'fail' }: SagaProps): void {
    if (deployGuard === false) return;
    if (deployGuard !== 'fail' && deployGuard !== 'warn')
      throw new Error(`deployGuard is ${JSON.stringify(deployGuard)}. Use 'fail', 'warn' or false.`);
    const guard = new DeployGuard(this, 'DeployGuard', this.parts, JSON.stringify(address), deployGuard);
    // The table's stream has readers that serve other sagas too, and the guard itself needs the table.
    const parts = (): IConstruct[] =>
      this.node.children.filter((child) => ![guard, this.table, this.archive].includes(child as never));
    const shared = [
      this.archive,
      this.approvals.endpoint,
      this.jobs.endpoint,
      FactWatch.of(this.parts),
      SagaDashboard.of(this),
    ];
    guard.guard(parts(), () => [...parts(), ...shared.flatMap((each) => each ?? [])], this.targets.indirectNames());
  }
}
