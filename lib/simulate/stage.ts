import type { Json, JsonObject } from '../contract/data/json';
import type { Manifest } from '../contract/manifest/manifest';
import type { VirtualClock } from '../local/engine/clock';
import type { Execution } from '../local/engine/execution';
import type { Script } from '../model/scripted';
import type { CallAction, GuardRuntime } from '../runtime/core/ports';
import type { Run } from '../runtime/core/run';
import type { Coverage } from './coverage';
import type { Injector } from './faults/injector';
import type { ListEffects } from './real/listing';
import type { Stubs } from './stand-ins/stubs';
import type { Subject } from './subject';
import type { Trace } from './trace';
import type { World } from './world/world';

export const START_MS = Date.UTC(2026, 0, 1);
export const EXECUTION_NAME = 'simulated';

/** What all the scenarios of one simulation share. */
export interface Setup {
  readonly subject: Subject;
  readonly input: Json;
  readonly vars: JsonObject;
  readonly stubs: Stubs;
  /** What a deploy during a run brings. Real handlers have only their own system, so with them there is none. */
  readonly nextVersion?: Manifest;
  readonly script?: Script;
  /** By action, the code that really runs. Every other action is a stub. */
  readonly real: ReadonlyMap<string, CallAction>;
  /** Whether any was asked for, even if the saga has none. */
  readonly isReal: boolean;
  readonly effects?: ListEffects;
  readonly coverage: Coverage;
  /** Whether a second start with the same input has the same business key. */
  readonly canRestart: boolean;
}

/** One scenario under way, as the stand-ins for targets, ledger, people and model see it. */
export interface Stage {
  readonly setup: Setup;
  readonly manifest: Manifest;
  readonly clock: VirtualClock;
  readonly injector: Injector;
  readonly trace: Trace;
  readonly world: World;
  /** How long something takes in this scenario's order, up to `mostMs`. */
  durationMs(mostMs: number): number;
  /** The run, for reading without faults; nothing before it has opened. */
  run(): Promise<Run<GuardRuntime> | undefined>;
  /** Someone acts on the run, beside whatever else goes on. They can crash, or be refused. */
  act(action: (run: Run<GuardRuntime>) => Promise<unknown>): void;
  /** Stops an execution or cancels the run. */
  interrupt(kind: 'stop' | 'cancel', execution?: Execution): void;
  sweepAt(atMs: number): () => void;
}
