import { cpSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { GateReport, RunReport } from 'cdk-saga/runtime';
import { main } from '../../lib/cli/main';
import { Output } from '../../lib/cli/output';
import { DEPLOYS } from './deploys';
import { Dice } from './dice';
import { type Generated, generate } from './generate';
import { Judge } from './judge';
import type { Server } from './server';
import { answerFor, type Lie, Service } from './service';
import { now, pass } from './time';

const RUN = 'r1';
/** From this act on the service is well, the first saga is deployed, and the operator tries to close the run. */
const CALM_FROM = 10;
const MAX_ACTS = 60;
const LONGER_THAN_ANY_REQUEST_MS = 120_000;
const LONGER_THAN_ANY_GATE_MS = 8 * 24 * 3600_000;
const REFUSALS = ['Saga.Refused', 'Saga.AlreadyDecided'];

export type Count = (group: string, name: string) => void;

/** One seed: a saga, its service, and an operator who sees one run to its end through the command line. */
export class Play {
  readonly saga: Generated;
  readonly judge: Judge;
  readonly timeline: string[] = [];
  private readonly service: Service;
  private readonly dice: Dice;
  private readonly folder = mkdtempSync(join(tmpdir(), 'saga-soak-'));
  private readonly state = join(this.folder, 'state');
  private readonly stateAtKill = join(this.folder, 'state-at-kill');
  private readonly startMs = now();
  private cancelling: Promise<unknown> | undefined;
  /** Resolved since the faults ended, so the operator turns to the next leftover. */
  private readonly dealtWith = new Set<string>();
  private isKilled = false;
  private isCalm = false;
  private wasUndoAsked = false;

  constructor(
    seed: number,
    private readonly server: Server,
    private readonly count: Count,
    lie?: Lie,
  ) {
    this.saga = generate(seed, server.url);
    this.dice = new Dice(`operator ${seed}`);
    const faultRates = { forward: this.dice.pick([0.1, 0.25, 0.4, 0.55]), back: this.dice.pick([0.1, 0.3, 0.5]) };
    this.service = new Service(seed, faultRates, this.log, (name) => count('requests', name), lie);
    this.judge = new Judge(this.saga, this.service, this.log);
  }

  async run(): Promise<void> {
    this.serve();
    this.write(this.saga.files);
    writeFileSync(join(this.folder, 'script.yaml'), JSON.stringify(this.saga.script));
    try {
      const first = await this.start();
      if (first.diagnostics) return this.judge.breach('the saga compiles', first.message);
      for (const feature of this.saga.features) this.count('sagas with', feature);
      await this.operate(first);
    } finally {
      await this.cancelling;
      rmSync(this.folder, { recursive: true });
    }
  }

  private readonly log = (line: string): void => {
    this.timeline.push(`${((now() - this.startMs) / 1000).toFixed(1).padStart(9)}s ${line}`);
  };

  private serve(): void {
    const mishap = this.dice.pick(['cancel', 'kill', 'kill', ...Array(5).fill('none')]);
    let requestsBefore = this.dice.pick([0, 1, 2, 3, 4, 6]);
    this.server.answer = async (sent, id) => {
      if (this.isKilled) return { status: 200, body: { ok: true } };
      const isDue = requestsBefore-- === 0;
      if (isDue && mishap === 'cancel') await this.cancelMeanwhile();
      if (isDue && mishap === 'kill') this.kill();
      const request = { ...sent, step: this.saga.declared.get(id) };
      this.wait(0);
      this.judge.request(request);
      const reply = this.service.handle(request);
      this.judge.books();
      return reply;
    };
  }

  /** A second command records its cancel at once and then waits for the first, so the request is held only for a while. */
  private async cancelMeanwhile(): Promise<void> {
    this.cancelling = this.act('cancel during a request', 'cancel', RUN);
    for (let looks = 0; looks < 3; looks++) await this.command('show', RUN);
  }

  /**
   * Keeps the state folder as a kill during this request would leave it. The command runs to its end, but nothing more
   * that it sends or writes counts.
   */
  private kill(): void {
    cpSync(this.state, this.stateAtKill, { recursive: true, filter: (path) => !path.endsWith('.lock') });
    this.isKilled = true;
    this.log('the command is killed during this request:');
    this.count('acts', 'kill during a request');
  }

  private restoreKilled(): void {
    rmSync(this.state, { recursive: true });
    renameSync(this.stateAtKill, this.state);
    this.isKilled = false;
  }

  private wait(ms: number): void {
    pass(ms);
    this.service.landDue();
    this.judge.books();
  }

  private write(files: Generated['files']): void {
    for (const [name, file] of Object.entries(files)) writeFileSync(join(this.folder, name), JSON.stringify(file));
  }

  private async command(...args: string[]) {
    let printed = '';
    const output = new Output(true, { write: (text) => (printed += text) } as never, { write: () => {} } as never);
    await main([...args, '--json'].concat(args[0] === 'check' ? [] : ['--state', this.state]), output);
    return { ...JSON.parse(printed), exit: output.exitCode };
  }

  private async act(name: string, ...args: string[]) {
    this.log(args[0] === 'run' ? name : `saga ${args.join(' ')}`);
    const result = await this.command(...args);
    if (this.isKilled) {
      this.restoreKilled();
      return {};
    }
    this.count(result.error ? 'acts refused' : 'acts', name);
    if (result.error) this.log(`  refused: ${result.message}`);
    if (result.error && !result.diagnostics && !REFUSALS.includes(result.error))
      this.judge.breach('a command works or is refused', `${name}: ${result.error}: ${result.message}`);
    return result;
  }

  private start(name = 'start') {
    const script = Object.keys(this.saga.script).length > 0 ? ['--script', join(this.folder, 'script.yaml')] : [];
    // A script is refused if it names an agent that a deploy has taken away.
    if (script.length > 0) this.write(this.saga.files);
    const input = JSON.stringify({ id: RUN, at: '' });
    return this.act(name, 'run', join(this.folder, 'saga.yaml'), '--input', input, ...script);
  }

  private async operate(first): Promise<void> {
    let result = first;
    for (let acts = 0; acts < MAX_ACTS; acts++) {
      if (this.cancelling) result = await this.cancelling.then(() => undefined);
      this.cancelling = undefined;
      const report: RunReport = result?.outcome ? result : await this.command('show', RUN);
      if (!report.outcome) return this.judge.breach('the run can be read', JSON.stringify(report));
      this.wait(0);
      const left = report.leftovers.map(({ path, reason }) => `; left ${path}: ${reason}`).join('');
      const steps = report.steps.map(({ path, status }) => `${path} ${status}`).join(', ');
      this.log(`= ${report.outcome} (${report.failure?.error ?? 'no failure'}) ${steps}${left}`);
      this.judge.report(report);
      this.count('reports', report.outcome);
      if (acts === CALM_FROM) this.calm();
      if (this.isOver(report)) return this.close(report);
      if (!this.isCalm && this.dice.chance(0.15)) await this.deploy();
      result = await this.next(report);
    }
    this.judge.breach('every run closes', `after ${MAX_ACTS} acts`);
  }

  private calm(): void {
    this.log('faults end, and the first saga is deployed');
    this.isCalm = true;
    this.service.faultRates = { forward: 0, back: 0 };
    this.write(this.saga.files);
  }

  private isOver({ outcome }: RunReport): boolean {
    if (outcome === 'committed') return this.wasUndoAsked || this.dice.chance(0.5);
    return outcome === 'rolled-back' || outcome === 'mitigated';
  }

  private close(report: RunReport): void {
    this.wait(LONGER_THAN_ANY_REQUEST_MS);
    this.judge.report(report);
    this.count('endings', report.outcome);
    for (const step of report.steps)
      for (const mark of ['confirmed', 'settledByFind']) if (step[mark]) this.count('steps', mark);
  }

  private async deploy(): Promise<void> {
    const name = this.dice.pick([...Object.keys(DEPLOYS), 'repoint', 'repoint']);
    const files = structuredClone(this.saga.files);
    DEPLOYS[name](files, this.dice, this.saga);
    this.write(files);
    const isSound = (await this.command('check', join(this.folder, 'saga.yaml'))).exit === 0;
    if (!isSound) this.write(this.saga.files);
    this.log(`deploy: ${isSound ? name : 'revert'}`);
    this.count('deploys', isSound ? name : 'revert');
  }

  private next({ outcome, waiting, leftovers }: RunReport) {
    const { dice } = this;
    const left = leftovers.map(({ path }) => path);
    const open = left.filter((path) => !this.dealtWith.has(path));
    if (outcome === 'waiting') return this.answer(dice.pick(waiting));
    if (outcome === 'committed') {
      this.wasUndoAsked = true;
      return this.act('undo', 'undo', RUN);
    }
    if (outcome === 'running') this.wait(dice.pick([0, LONGER_THAN_ANY_REQUEST_MS]));
    else if (dice.chance(0.15)) return this.finish(left);
    else if (open.length > 0 && dice.chance(0.55)) return this.resolve(dice.pick(open));
    return this.act('resume', 'resume', RUN);
  }

  private async finish(left: string[]) {
    const result = await this.act('finish', 'finish', RUN, '--reason', 'Done by hand');
    if (result.outcome === 'committed') for (const path of left) this.judge.finished.add(path);
    return result;
  }

  private answer({ kind, path, choices, signalName }: GateReport) {
    const { dice } = this;
    if (dice.chance(0.05)) {
      this.wait(LONGER_THAN_ANY_GATE_MS);
      return this.start('start again, after the gate has expired');
    }
    if (dice.chance(0.04)) return this.start('start again');
    if (dice.chance(0.05)) return this.act('cancel', 'cancel', RUN);
    if (kind === 'signal') return this.act('signal', 'signal', RUN, signalName);
    if (kind === 'escalation' && (choices.length === 0 || dice.chance(0.3))) return this.resolve(path);
    // Answers that the gate does not offer are tried too: it is for the run to refuse them.
    const answers =
      kind === 'escalation' ? ['retry', 'retry', 'skip', 'reject'] : [...Array(6).fill('approve'), 'reject'];
    const answer = dice.pick(answers);
    if (answer === 'approve') this.judge.approved.add(path);
    return this.act(`${answer} at ${kind}`, answer, RUN, path);
  }

  /** The operator says what the books show, and knows nothing of requests in flight. */
  private resolve(path: string) {
    const { dice, service } = this;
    const step = this.saga.declared.get(path.split('.').at(-1));
    if (!step) return this.act('retry at escalation', 'retry', RUN, path);
    if (this.isCalm || dice.chance(0.6)) this.wait(LONGER_THAN_ANY_REQUEST_MS);
    if (this.isCalm) this.dealtWith.add(path);
    this.judge.resolved.add(path);
    const resolveAs = (as: string, ...flags: string[]) =>
      this.act(`resolve as ${as}`, 'resolve', RUN, path, '--as', as, '--reason', 'Looked', ...flags);
    const [effect] = service.live(path);
    if (!effect) return resolveAs(service.effects.some((each) => each.path === path) ? 'undone' : 'not-done');
    const isByHand = this.isCalm || dice.chance(0.5);
    const mitigatesByHand = step.hasMitigation && isByHand;
    if (mitigatesByHand || service.mitigations.includes(effect.ref)) return resolveAs('mitigated');
    if (step.kind === 'irreversible' || !isByHand)
      return resolveAs('done', '--output', JSON.stringify(answerFor(effect)));
    service.remove(effect, 'hand');
    return resolveAs('undone');
  }
}
