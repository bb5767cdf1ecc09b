import { parse } from 'yaml';
import { compileSaga } from '../../lib/compile/compile';
import { settleWithAnswers } from '../../lib/local/answers';
import { LocalDeployment } from '../../lib/local/deployment';
import { VirtualClock } from '../../lib/local/engine/clock';
import { findRun } from '../../lib/runtime/core/run';
import { reportOf } from '../../lib/view/report';
import { aslProblems } from './asl';

export const OPERATOR = { by: 'ops@example.com', via: 'test', reason: 'A test' };

const validated = new Set();

/** Compiles a saga from the YAML that follows its header. Both machines must pass asl-validator. */
export function compiled(yaml) {
  const saga = compileSaga(
    { saga: 'trial', handlers: './handlers.mjs', key: '{% $input.id %}', ...parse(yaml) },
    { directory: __dirname },
  );
  for (const definition of [saga.definition, saga.recovery, saga.express].filter(Boolean)) {
    // Validation is slow, and many sagas differ only in their manifest.
    const shape = JSON.stringify(definition).replace(saga.manifest.hash, '');
    if (validated.has(shape)) continue;
    validated.add(shape);
    const problems = aslProblems(definition);
    if (problems) throw new Error(problems);
  }
  return saga;
}

/** A saga's compiled machine with the real runtime, against a world that tracks effects by key, apart from the ledger. */
export class Trial {
  /** Every call, as the handler saw it. */
  log = [];
  /** By "action path", what each call does: `ok`, `ErrorName`, `after:ErrorName`, or a function. The last repeats. */
  faults = {};
  private live = new Map();
  saga;
  deployment;

  constructor(yaml, options = {}) {
    let ticks = 0;
    const clock = new VirtualClock(() => Date.UTC(2026, 0, 1) + ticks++ / 1000);
    this.saga = compiled(yaml);
    this.deployment = new LocalDeployment(this.saga, {
      clock,
      random: () => 0.5,
      call: (request) => this.call(request),
      ...options,
    });
  }

  get clock() {
    return this.deployment.clock;
  }

  get calls() {
    return this.log.map((entry) => entry.call);
  }

  /** The paths of the steps whose effect is there, sorted. */
  get effects() {
    return [...this.live.values()].sort();
  }

  get notices() {
    return this.deployment.notices.map((notice) => notice.kind);
  }

  start(input = {}) {
    return this.deployment.start({ id: 'r1', ...input });
  }

  async run(input = {}, answers = []) {
    this.start(input);
    return this.settle(answers);
  }

  async settle(answers = []) {
    await settleWithAnswers(this.deployment, () => this.find(), answers);
    return reportOf(await this.find());
  }

  find(id = 'r1') {
    return findRun(this.deployment.ports, id);
  }

  /** Acts as an operator, and lets the run go on. */
  async act(action) {
    await action(await this.find(), OPERATOR);
    return this.settle();
  }

  /** Something other than a step's own undo takes its effect away. */
  remove(path) {
    for (const [key, step] of this.live) if (step === path) this.live.delete(key);
  }

  /** Lets the default timeout of every attempt so far run out, as it has by the time a person looks. */
  quiet() {
    this.clock.skipTo(this.clock.now() + 60_000);
  }

  private async call({ action, input, context }) {
    const call = `${action.name} ${context.step}`;
    const script = this.faults[call] ?? ['ok'];
    const fault =
      script[Math.min(script.length > 1 ? this.calls.filter((each) => each === call).length : 0, script.length - 1)];
    this.log.push({ call, input, atMs: this.clock.now(), ...context });
    const land = () => {
      if (action.name === 'make' || action.name === 'send') this.live.set(context.key, context.step);
      if (action.name === 'unmake' || action.name === 'refund') this.live.delete(context.undoing.key);
      if (action.name === 'seek') return this.live.has(context.key) ? { ref: `found-${context.step}` } : null;
      return { ref: `ref-${context.step}`, got: input };
    };
    if (typeof fault === 'function') return fault(land, context);
    if (fault === 'ok') return land();
    if (fault.startsWith('after:')) land();
    throw Object.assign(new Error(`scripted fault in ${call}`), { name: fault.replace('after:', '') });
  }
}
