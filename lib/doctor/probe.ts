import { randomUUID } from 'node:crypto';
import { SFNClient, StopExecutionCommand } from '@aws-sdk/client-sfn';
import type { StackBackend } from '../client/stack-backend';
import { awaitRest, startRun } from '../client/start';
import { BOUNDED_REQUESTS } from '../contract/aws-requests';
import type { Json } from '../contract/data/json';
import { Errors, messageOf, misuse } from '../contract/errors';
import type { Actor } from '../ledger/facts';
import type { Ports } from '../runtime/core/ports';
import { openingOf, type Run } from '../runtime/core/run';
import { decide } from '../runtime/operate/decisions';
import { cancel } from '../runtime/operate/operations';
import { type RunReport, reportOf } from '../view/report';
import type { Patient } from './deployed';
import { asking, fail, type Line, linesOf, notChecked, pass, type Verdict, verdictOn } from './lines';
import { lastFault, reversiblePart } from './probe-plan';

/** In the input, it stands for a new id in each run. */
const PROBE_ID = '{probe}';

export interface ProbeRequest {
  readonly input: Json;
  /** How long a run may take to close or to come to a gate. */
  readonly waitMs: number;
}

type Subject = Patient & { readonly ports: Ports; readonly saga: string };

const NEW_KEYS = `Put ${PROBE_ID} into the part of --input that the saga's key is made of.`;

function unexpected({ run, outcome, failure }: RunReport, wanted: string): Verdict {
  const why = failure ? ` after ${failure.error}${failure.step ? ` at ${failure.step}` : ''}` : '';
  const longer = outcome === 'running' ? ' If it is only slow, raise --wait.' : '';
  return fail(
    `Run ${JSON.stringify(run)} should be ${wanted}, and is ${outcome}${why}.`,
    `"saga show" and "saga audit" tell what it did and what is left of it.${longer}`,
  );
}

/** Drives real runs of one saga, and acts on no run but those that it opened. */
class Probe {
  /** The gates that it approved, and that their runs then passed. */
  private readonly passed: string[] = [];
  private readonly sfn = new SFNClient(BOUNDED_REQUESTS);

  constructor(
    private readonly subject: Subject,
    private readonly request: ProbeRequest,
    private readonly actor: Actor,
  ) {}

  async lines(): Promise<Line[]> {
    // What keeps the first run from opening, such as its input, is the command's error.
    const first = await this.start();
    let report: RunReport | undefined;
    const commit = await this.drive(first).then((ended) => {
      report = ended;
      const kept = `Run ${JSON.stringify(ended.run)} committed. Its effects stay until "saga undo" removes them.`;
      return ended.outcome === 'committed' ? pass(kept) : unexpected(ended, 'committed');
    }, verdictOn);
    const part = report?.outcome === 'committed' ? reversiblePart(first.manifest, report) : undefined;
    const unmapped = notChecked('It needs a run that has committed, to know the steps.');
    const gate = part?.find(({ path }) => this.passed.includes(path))?.path;
    const fault = part && lastFault(part);
    return linesOf(
      {
        commit: async () => commit,
        gate: async () =>
          this.passed.length > 0
            ? pass(`The run went on once ${this.passed[0]} was approved.`)
            : notChecked('No run of this input passed a gate that you can approve alone.'),
        rollback: async () => (part ? this.rollBack(fault) : unmapped),
        stop: async () => (part ? this.stop(gate, fault) : unmapped),
      },
      this.subject.saga,
    );
  }

  private async rollBack(fault: string | undefined): Promise<Verdict> {
    if (fault === undefined)
      return notChecked(
        'No step of that run can be failed so that it rolls back cleanly. Choose one with "saga run --fail".',
      );
    const report = await this.drive(await this.start(fault));
    if (report.outcome !== 'rolled-back') return unexpected(report, `rolled-back by the fault ${fault}`);
    const undone = report.steps.filter(({ status }) => status === 'undone').map(({ path }) => path);
    return pass(
      `Run ${JSON.stringify(report.run)} rolled back after the fault ${fault}, and undid ${undone.join(', ') || 'nothing'}.`,
    );
  }

  /** At a gate the run holds still. Elsewhere the stop races it, and the fault keeps it from what cannot be undone. */
  private async stop(gate: string | undefined, fault: string | undefined): Promise<Verdict> {
    if (gate === undefined && fault === undefined)
      return notChecked('Neither a gate nor a fault can hold a run back from what cannot be undone.');
    const run = await this.start(gate === undefined ? fault : undefined);
    if (gate !== undefined) await awaitRest(run, this.request.waitMs, true);
    const request = new StopExecutionCommand({ executionArn: (await openingOf(run)).execution });
    await asking('states:StopExecution', this.sfn.send(request)).catch((error) => this.abandon(run, error.message));
    const stoppedAtMs = Date.now();
    // Its gate stays open until the recovery withdraws it, and answering that would be no test of the recovery.
    await awaitRest(run, this.request.waitMs, false);
    const report = await reportOf(run);
    if (report.outcome !== 'rolled-back') return unexpected(report, 'rolled-back since its execution was stopped');
    const name = `Run ${JSON.stringify(report.run)}`;
    if (report.failure?.error !== Errors.executionEnded)
      return notChecked(`${name} turned back by itself before the stop reached it.`);
    return pass(
      `${name} was rolled back ${Math.round((Date.now() - stoppedAtMs) / 1000)}s after its execution was stopped.`,
    );
  }

  private async start(fault?: string): Promise<Run> {
    const { ports, address } = this.subject;
    const input = JSON.parse(
      JSON.stringify(this.request.input).replaceAll(PROBE_ID, `probe-${randomUUID().slice(0, 8)}`),
    );
    const $saga = { requestedBy: 'saga doctor', faults: fault === undefined ? undefined : [fault] };
    const { run, isDuplicate } = await startRun(ports, this.sfn, address.stateMachine, { $saga, input });
    if (isDuplicate) throw misuse(`Run ${JSON.stringify(run.ref.id)} exists already, and was left alone. ${NEW_KEYS}`);
    return run;
  }

  /** Approves each gate until the run closes, or does not come to rest in time. */
  private async drive(run: Run): Promise<RunReport> {
    const approved: string[] = [];
    for (;;) {
      const isAtRest = await awaitRest(run, this.request.waitMs, true);
      const report = await reportOf(run);
      const isPassed = (path: string): boolean => report.steps.some((step) => step.path === path && step.attempts > 0);
      this.passed.push(...approved.filter(isPassed));
      const [gate] = report.waiting;
      if (!isAtRest || !['waiting', 'running'].includes(report.outcome)) return report;
      if (!gate) continue;
      // A step that has failed asks for a person, whom the probe does not play.
      if (gate.kind === 'escalation') return report;
      if (!gate.choices.includes('approve') || gate.quorum > 1)
        await this.abandon(
          run,
          `The run waits at ${gate.path} for more than your approval. Try an input that avoids it.`,
        );
      await decide(run, { path: gate.path, gate: gate.gate, choice: 'approve' }, this.actor).catch((error: Error) =>
        this.abandon(
          run,
          error.name === Errors.refused ? error.message : `Approving ${gate.path} failed: ${messageOf(error)}`,
        ),
      );
      approved.push(gate.path);
    }
  }

  /** A run that the probe cannot finish is not left to wait for a person. */
  private async abandon(run: Run, why: string): Promise<never> {
    const fate = await cancel(run, this.actor).then(
      () => 'was cancelled',
      (error) => `is still open (${messageOf(error)})`,
    );
    throw new Error(`${why} Run ${JSON.stringify(run.ref.id)} ${fate}.`);
  }
}

/** Drives a commit, a gate, a rollback and a stop. Refuses, before it starts anything, a saga that is not for tests. */
export async function probe(
  backend: StackBackend,
  subjects: readonly Subject[],
  request: ProbeRequest,
): Promise<Line[]> {
  const [subject, ...others] = subjects.filter(({ address }) => address.allowsFaults);
  if (!subject)
    throw misuse(
      `--probe runs real steps, and ${subjects.map(({ saga }) => saga).join(', ')} on this stack takes no faults. Use a test stack with "allowFaults: true".`,
    );
  if (others.length > 0)
    throw misuse('Several sagas of the stack allow faults. Choose the one that --input is for with --saga.');
  const { manifest } = await subject.deployed();
  if (manifest.key && !JSON.stringify(request.input).includes(PROBE_ID))
    throw misuse(`--probe starts three runs. ${NEW_KEYS}`);
  const actor = { by: await backend.caller(), via: 'cli', reason: 'saga doctor --probe' };
  return new Probe(subject, request, actor).lines();
}
