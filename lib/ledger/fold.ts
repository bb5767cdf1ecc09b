import type { Failure } from '../contract/errors';
import type * as Facts from './facts';
import type { Fact } from './facts';
import type { UndoPlan } from './model-facts';

export interface Attempt {
  readonly begin: Fact<Facts.Begin>;
  end?: Fact<Facts.End>;
  late?: Fact<Facts.Late>;
  /** A job that was delivered twice can report both a failure and a success late. */
  lateReports?: number;
}

export interface GateState {
  opened?: Fact<Facts.GateOpened>;
  decision?: Fact<Facts.Decision>;
  readonly votes: Fact<Facts.Vote>[];
}

export interface StepState {
  readonly path: string;
  readonly attempts: Attempt[];
  readonly undos: Attempt[];
  readonly seals: Fact<Facts.Seal>[];
  readonly retakes: Fact<Facts.Retake>[];
  readonly resolutions: Fact<Facts.Resolution>[];
  readonly gates: Map<string, GateState>;
  undoPlan?: Fact<UndoPlan>;
  undoFailure?: Fact<Facts.UndoFailure>;
  skipped?: Fact<Facts.Skipped>;
  entered?: Fact<Facts.Boundary>;
  left?: Fact<Facts.Boundary>;
}

export interface RoundState {
  readonly number: number;
  opened?: Fact<Facts.RoundOpened>;
  /** A pivot won the first verdict. */
  forward?: Fact<Facts.Verdict>;
  /** Commit or rollback. */
  verdict?: Fact<Facts.Verdict>;
  plan?: Fact<Facts.PlanAdopted>;
  closing?: Fact<Facts.Closing>;
}

export interface RunState {
  opening?: Fact<Facts.Opening>;
  readonly rounds: RoundState[];
  readonly steps: Map<string, StepState>;
  readonly facts: readonly Fact[];
}

export function emptyStep(path: string): StepState {
  return { path, attempts: [], undos: [], seals: [], retakes: [], resolutions: [], gates: new Map() };
}

/** The one place where facts become state. They must come in key order; any prefix's worth will do. */
export function fold(facts: readonly Fact[]): RunState {
  const run: RunState = { rounds: [{ number: 1 }], steps: new Map(), facts };
  for (const fact of facts) {
    if (fact.type === 'opening') run.opening = fact;
    else if ('path' in fact) {
      const step = run.steps.get(fact.path) ?? emptyStep(fact.path);
      run.steps.set(fact.path, step);
      applyToStep(step, fact);
    } else if ('round' in fact) {
      while (run.rounds.length < fact.round) run.rounds.push({ number: run.rounds.length + 1 });
      applyToRound(roundOf(run, fact.round), fact);
    }
  }
  return run;
}

function applyToStep(step: StepState, fact: Fact): void {
  switch (fact.type) {
    case 'begin':
      (fact.phase === 'do' ? step.attempts : step.undos).push({ begin: fact });
      return;
    case 'end':
    case 'late': {
      // A paged read can pass a begin's key just before it is written, and still meet its end.
      const attempt = (fact.phase === 'do' ? step.attempts : step.undos).at(-1);
      if (attempt?.begin.attempt !== fact.attempt) return;
      if (fact.type === 'end') attempt.end = fact;
      else {
        attempt.lateReports = (attempt.lateReports ?? 0) + 1;
        if (attempt.late?.outcome !== 'done') attempt.late = fact;
      }
      return;
    }
    case 'undo-plan':
      step.undoPlan = fact;
      return;
    case 'undo-failure':
      step.undoFailure = fact;
      return;
    case 'seal':
      step.seals.push(fact);
      return;
    case 'retake':
      step.retakes.push(fact);
      return;
    case 'resolution':
      step.resolutions.push(fact);
      return;
    case 'skipped':
      step.skipped = fact;
      return;
    case 'entered':
    case 'left':
      step[fact.type] = fact;
      return;
    case 'gate':
    case 'vote':
    case 'decision': {
      const gate = step.gates.get(fact.gate) ?? { votes: [] };
      step.gates.set(fact.gate, gate);
      if (fact.type === 'gate') gate.opened = fact;
      else if (fact.type === 'vote') gate.votes.push(fact);
      else gate.decision = fact;
    }
  }
}

function applyToRound(round: RoundState, fact: Fact): void {
  if (fact.type === 'round') round.opened = fact;
  else if (fact.type === 'verdict') round[fact.direction === 'forward' ? 'forward' : 'verdict'] = fact;
  else if (fact.type === 'plan') round.plan = fact;
  else if (fact.type === 'closing') round.closing = fact;
}

export function roundOf(run: RunState, number: number): RoundState {
  return run.rounds[number - 1] ?? { number };
}

export function latestRound(run: RunState): RoundState {
  return roundOf(run, run.rounds.length);
}

/** The first cause stands, whatever goes wrong later. */
export function firstFailure(run: RunState): Failure | undefined {
  return run.rounds.map((round) => round.verdict?.failure ?? round.opened?.failure).find(Boolean);
}

export function openGates(run: { steps: ReadonlyMap<string, StepState> }): Fact<Facts.GateOpened>[] {
  return [...run.steps.values()].flatMap((step) =>
    [...step.gates.values()].flatMap((gate) => (gate.opened && !gate.decision ? [gate.opened] : [])),
  );
}
