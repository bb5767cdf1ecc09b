import { Errors, messageOf } from '../contract/errors';
import type { Manifest } from '../contract/manifest/manifest';
import type { Fact } from '../ledger/facts';
import type { Notice } from '../ledger/lists/work';
import { MemoryStore } from '../ledger/memory-store';
import { runOfPartition } from '../ledger/store';
import { endedInOrder, LocalDeployment } from '../local/deployment';
import { VirtualClock } from '../local/engine/clock';
import type { Execution } from '../local/engine/execution';
import type { Occasion } from '../model/converse';
import type { CallAction, GuardRuntime } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import { sweep } from '../runtime/entry/sweeper';
import { cancel } from '../runtime/operate/operations';
import { type Caller, Targets } from './calls/targets';
import { RECOVERY } from './coverage';
import { FaultyStore, SIMULATED_STORE_ERROR } from './faults/faulty-store';
import { Injector } from './faults/injector';
import { type Afterwards, Invocations } from './faults/invocations';
import type { FaultKind, Scenario } from './faults/scenario';
import { randomAt } from './random';
import { type Setup, START_MS, type Stage } from './stage';
import { standInModel } from './stand-ins/model';
import { OPERATOR } from './stand-ins/operator';
import { People } from './stand-ins/people';
import { FALSE_CONDITIONS } from './stand-ins/stubs';
import { Trace } from './trace';
import { World } from './world/world';

const STOPS: readonly FaultKind[] = ['stop', 'redrive', 'redrive-later'];
const OF_EXPRESS: readonly FaultKind[] = ['stop', 'rerun', 'rerun-anew', 'twin'];
const STATUS_EVENT_MS = 1000;

/** A deployment for one scenario, with a fault's way into each of its seams. */
export class Play implements Stage {
  readonly manifest: Manifest;
  readonly clock = new VirtualClock(() => START_MS);
  readonly trace = new Trace(() => this.clock.now());
  readonly store = new MemoryStore();
  readonly injector: Injector;
  readonly world: World;
  readonly deployment: LocalDeployment;
  /** What happens once the run has closed: late invocations and redrives. */
  readonly afterwards: Afterwards[] = [];
  /** How often time has been let pass since the run last settled. */
  sweeps = 0;
  readonly invocations: Invocations = new Invocations(this);
  private readonly targets = new Targets(this);
  private readonly people = new People(this);
  private ids = 0;
  private draws = 0;
  private opening: { readonly run: string; readonly deadlineAtMs: number | null } | undefined;
  private hasVerdict = false;

  constructor(
    readonly setup: Setup,
    readonly scenario: Scenario,
    scope: string,
    isExtended: boolean,
    onRest?: (play: Play) => void,
  ) {
    this.manifest = setup.stubs.manifest;
    this.injector = new Injector(scenario.faults, (fault) => this.trace.add({ is: 'fault', fault }), isExtended);
    this.world = new World(this.manifest, {
      tick: () => this.trace.add({ is: 'change' }).index,
      onUndo: ({ path, step, call }, { bare }, naming) => {
        setup.coverage.undid(step.id, naming === 'assumed');
        if (bare && bare.lacks !== 'output' && naming === 'nothing')
          this.trace.breach('undo', `The request of ${call.action} does not name the effect of ${path}.`);
      },
    });
    const { optional } = setup.stubs;
    const skipped = optional.filter((condition) => this.injector.visit(condition, ['false']));
    this.deployment = new LocalDeployment(
      { ...setup.subject, manifest: this.manifest },
      {
        scope,
        store: this.store,
        clock: this.clock,
        vars: optional.length > 0 ? { ...setup.vars, [FALSE_CONDITIONS]: skipped } : setup.vars,
        newId: () => `id-${++this.ids}`,
        random: () => this.random(),
        call: (request) => this.targets.call(request, {}),
        executions: this.targets.executions,
        converse: standInModel({
          stubs: setup.stubs,
          script: setup.script,
          run: () => this.run(),
          faultAt: (occasion, kinds) => this.askModel(occasion, kinds),
        }),
        notify: async (notice) => this.deliver(notice),
        intercept: (invocation, invoke) => this.invocations.invoke(invocation, invoke),
        onEnter: (execution, state) => this.enter(execution, state),
        beforeCall: onRest && (() => this.clock.isAlone(this.targets.timers + this.expressTimers) && onRest(this)),
        onCatch: (execution, state, next) => this.setup.coverage.caught(this.nameOf(execution, state), next),
        onEnd: (execution) => this.sendStatusEvent(execution),
      },
    );
  }

  /** `other` is at rest: a Task is about to call, and nothing else goes on, so all its state is plain data. */
  copyFrom(other: Play): this {
    this.clock.skippedMs = other.clock.skippedMs;
    this.trace.copyFrom(other.trace);
    this.store.copyFrom(other.store);
    this.injector.copyFrom(other.injector);
    this.world.copyFrom(other.world);
    this.deployment.copyFrom(other.deployment);
    this.targets.copyFrom(other.targets);
    this.invocations.copyFrom(other.invocations);
    this.afterwards.push(...other.afterwards);
    const { sweeps, ids, draws, opening, hasVerdict } = other;
    return Object.assign(this, { sweeps, ids, draws, opening, hasVerdict });
  }

  durationMs(mostMs: number): number {
    return this.scenario.order === 0 ? 0 : Math.floor(this.random() ** 2 * mostMs);
  }

  async run(): Promise<Run<GuardRuntime> | undefined> {
    return this.opening && findRun(this.deployment.ports, this.opening.run);
  }

  act(action: (run: Run<GuardRuntime>) => Promise<unknown>): void {
    if (!this.opening) return;
    const acting = findRun(this.portsFor(), this.opening.run).then(action);
    this.clock.track(acting.catch((error: Error) => this.noteError(error.name, messageOf(error))));
  }

  interrupt(kind: 'stop' | 'cancel', execution?: Execution): void {
    if (kind === 'stop')
      (execution ?? this.deployment.executions.findLast(({ data }) => data.status === 'RUNNING'))?.stop();
    else
      this.act(async (run) => {
        const askedAt = this.trace.events.length;
        await cancel(run, OPERATOR).catch((error: Error) => {
          if (error.name === Errors.refused) this.trace.add({ is: 'cancel', isAccepted: false, askedAt });
          throw error;
        });
        this.trace.add({ is: 'cancel', isAccepted: true, askedAt });
      });
  }

  sweepAt(atMs: number): () => void {
    return this.clock.at(atMs, () => this.clock.track(sweep(this.portsFor()).catch(() => {})));
  }

  restart(): void {
    this.deployment.start(this.setup.input);
  }

  /** What can happen to the deployed version just now. */
  get deploys(): FaultKind[] {
    if (!this.setup.nextVersion) return [];
    return this.deployment.ports.deployed === this.manifest ? ['deploy', 'deploy-briefly'] : ['revert'];
  }

  deploy(kind: 'deploy' | 'revert'): void {
    const { subject, nextVersion = this.manifest } = this.setup;
    this.deployment.redeploy({ ...subject, manifest: kind === 'deploy' ? nextVersion : this.manifest });
  }

  /** Each Express execution has one for its five minutes, which a copy sets again. */
  private get expressTimers(): number {
    return this.deployment.executions.filter(({ data }) => data.isExpress && data.status === 'RUNNING').length;
  }

  private random(): number {
    return randomAt(this.scenario.order, ++this.draws);
  }

  nameOf({ data }: Execution, state: string): string {
    return data.definition === this.setup.subject.recovery ? RECOVERY + state : state;
  }

  /** The ports of one invocation, which can die without taking others with it. */
  portsFor(caller?: Caller): GuardRuntime & { readonly store: FaultyStore } {
    const canRace = (): boolean => caller !== undefined && this.opening !== undefined && !this.hasVerdict;
    const store = new FaultyStore(this.store, this, (fact, partition) => this.written(fact, partition), canRace);
    const call: CallAction = (request) =>
      this.targets.call(request, { execution: caller?.execution, round: caller?.round, die: () => store.die() });
    // Spelt out, because a spread is slow here.
    const { scope, machines, deployed, vars, now, newId, log, metric, notify, executions } = this.deployment.ports;
    return { scope, store, machines, deployed, vars, call, now, newId, log, metric, notify, executions };
  }

  private written(fact: Fact, partition: string): void {
    if (fact.type === 'opening') {
      if (this.opening) this.trace.breach('G4', 'One business key opened two runs.');
      const run = runOfPartition(this.deployment.ports.scope, partition) as string;
      this.opening = { run, deadlineAtMs: fact.deadlineAtMs };
    }
    this.hasVerdict ||= fact.type === 'verdict' && fact.direction !== 'forward';
    if (fact.type === 'end' && fact.phase === 'find' && fact.outcome !== 'done') this.world.keepWord(fact.path);
    this.trace.add({ is: 'fact', fact });
    this.people.notice(fact);
  }

  private sendStatusEvent({ data }: Execution): void {
    if (!data.isExpress && !endedInOrder(data)) this.sweepAt(this.clock.now() + STATUS_EVENT_MS);
  }

  private askModel(occasion: Occasion, kinds: readonly FaultKind[]): FaultKind | undefined {
    const fault = this.injector.visit(`model:${occasion.path}`, kinds);
    this.trace.add({ is: 'model', occasion, isValid: fault === undefined });
    return fault;
  }

  private deliver(notice: Notice): void {
    if (this.injector.visit(`notice:${notice.kind}`, ['undelivered'])) throw new Error('A simulated outage.');
    this.trace.add({ is: 'notice', notice });
  }

  /** The runtime throws only errors of its own. Any other is a bug, which a Retry would hide. */
  noteError(name: string | null, message: string | null): void {
    if (name?.startsWith('Saga.') || name === SIMULATED_STORE_ERROR) return;
    this.trace.breach('G5', `The runtime threw ${name}: ${message}`);
  }

  private enter(execution: Execution, state: string): void {
    const name = this.nameOf(execution, state);
    this.setup.coverage.states.add(name);
    if (execution.data.status !== 'RUNNING' || this.injector.isSpent) return;
    const kinds = [...(execution.data.isExpress ? OF_EXPRESS : STOPS)];
    if (this.opening) kinds.push('cancel');
    if (this.setup.canRestart && !this.hasVerdict) kinds.push('restart');
    // Time cannot jump over a call in flight, which would break the promise of its timeout.
    const deadlineAtMs = this.opening?.deadlineAtMs ?? 0;
    if (deadlineAtMs > this.clock.now() && !this.hasVerdict && this.targets.isQuiet) kinds.push('deadline');
    const fault = this.injector.visit(`state:${name}`, kinds);
    if (fault === 'cancel') this.interrupt(fault);
    else if (fault === 'restart') this.restart();
    else if (fault === 'deadline') this.clock.skipTo(deadlineAtMs);
    else if (fault && fault !== 'twin') execution.stop();
    if (fault === 'rerun' || fault === 'rerun-anew' || fault === 'twin')
      this.clock.at(this.clock.now(), () => this.deployment.rerun(execution, fault !== 'rerun-anew'));
    if (fault === 'redrive') this.clock.at(this.clock.now(), () => execution.redrive());
    if (fault === 'redrive-later') this.afterwards.push(({ invocations }) => invocations.ownOf(execution).redrive());
  }
}
