import type { Json } from '../../contract/data/json';
import { Functions, type RoundRef } from '../../contract/events';
import type { Invocation, LocalDeployment } from '../../local/deployment';
import type { Execution } from '../../local/engine/execution';
import { StatesError } from '../../local/engine/states';
import type { GuardRuntime } from '../../runtime/core/ports';
import type { Caller } from '../calls/targets';
import type { Stage } from '../stage';
import type { FaultyStore } from './faulty-store';
import type { FaultKind } from './scenario';

const TASK_FAULTS: readonly FaultKind[] = ['throttle', 'throttled', 'duplicate', 'straggler'];
const INVOKE_WITHIN_MS = 200;

type Invoke = (ports: GuardRuntime) => Promise<Json>;

/** Copies of a scenario share these, so each is told which copy it happens in. */
export type Afterwards = (stage: { readonly invocations: Invocations }) => void;

interface DeployedStage extends Stage {
  readonly deployment: LocalDeployment;
  readonly afterwards: Afterwards[];
  readonly deploys: FaultKind[];
  deploy(kind: 'deploy' | 'revert'): void;
  nameOf(execution: Execution, state: string): string;
  portsFor(caller: Caller): GuardRuntime & { readonly store: FaultyStore };
  noteError(name: string | null, message: string | null): void;
}

/** The way from a Task to its function, with all that can go wrong on it. */
export class Invocations {
  private throttled: readonly string[] = [];

  constructor(private readonly stage: DeployedStage) {}

  copyFrom(other: Invocations): void {
    this.throttled = other.throttled;
  }

  /** This scenario's copy of an execution. */
  ownOf(execution: Execution): Execution {
    return this.stage.deployment.executions.find(({ data }) => data.id === execution.data.id) as Execution;
  }

  async invoke(invocation: Invocation, invoke: Invoke): Promise<Json> {
    const { stage } = this;
    const { execution, state } = invocation.task;
    const at = `task:${stage.nameOf(execution, state)}`;
    const isThrottled = this.throttled.includes(execution.data.id + at);
    const meetsDeploys = invocation.functionName !== Functions.control && !stage.injector.isSpent;
    const kinds = meetsDeploys ? [...TASK_FAULTS, ...stage.deploys] : TASK_FAULTS;
    const fault = isThrottled ? 'throttled' : stage.injector.visit(at, kinds);
    if (fault === 'deploy' || fault === 'revert') stage.deploy(fault);
    if (fault === 'throttled' && !isThrottled) this.throttled = [...this.throttled, execution.data.id + at];
    if (fault === 'throttle' || fault === 'throttled')
      throw new StatesError('Lambda.TooManyRequestsException', 'Rate exceeded.');

    const ms = stage.durationMs(INVOKE_WITHIN_MS);
    if (ms > 0) await stage.clock.sleep(ms);
    if (fault === 'straggler') stage.afterwards.push(({ invocations }) => invocations.again(invocation));
    if (fault === 'duplicate') this.again(invocation);
    return this.once(invocation, invoke, fault);
  }

  private again({ functionName, event, task }: Invocation): void {
    const invocation = { functionName, event, task: { ...task, execution: this.ownOf(task.execution) } };
    this.stage.clock.track(this.once(invocation, this.stage.deployment.invoker(functionName, event)).catch(() => {}));
  }

  private async once({ event, task: { execution } }: Invocation, invoke: Invoke, fault?: FaultKind): Promise<Json> {
    const { stage } = this;
    const ports = stage.portsFor({ execution, round: (event.of as unknown as RoundRef | undefined)?.round });
    const deployed = fault === 'deploy-briefly' && stage.setup.nextVersion;
    const result = await invoke(deployed ? { ...ports, deployed } : ports).catch((error: StatesError) => error);
    if (ports.store.isDead) throw new StatesError('Runtime.ExitError', 'The function died.');
    if (!(result instanceof StatesError)) return result;
    stage.noteError(result.error, result.cause);
    throw result;
  }
}
