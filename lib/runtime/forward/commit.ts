import { byteSize, type Json } from '../../contract/data/json';
import { Errors, StepFailed } from '../../contract/errors';
import type { Cursor } from '../../contract/events';
import { MAX_RESULT_BYTES } from '../../contract/limits';
import { handlesFailure } from '../../contract/manifest/lookup';
import { FactKeys } from '../../ledger/fact-keys';
import type { Closing, Leftover, Verdict } from '../../ledger/facts';
import { blaming, stepFailed } from '../core/failures';
import type { Runtime } from '../core/ports';
import { isOverdue, type Run, runOf } from '../core/run';
import { earlierResidues } from '../protocol/leftovers';
import { contendVerdict, deadlineFailure } from '../protocol/verdicts';
import { finishRound } from '../rounds/finish-round';
import { TOP_LEVEL, Variables } from '../values/variables';

/** The output of an execution that committed. */
export interface RunResult {
  readonly run: string;
  readonly outcome: 'committed';
  readonly output: Json;
  /** How many the closing lists: what stays of steps that were skipped. */
  readonly leftovers: number;
}

export async function commit(ports: Runtime, at: Cursor): Promise<RunResult> {
  const run = await runOf(ports, at.run);
  if (isOverdue(run) && !(await run.ledger.get(FactKeys.verdict(1)))) throw new StepFailed(deadlineFailure(null));
  const { output: template } = run.manifest;
  const variables = new Variables(run, TOP_LEVEL, [], at.known);
  const output = (template && (await blaming(null, () => variables.evaluate(template)))) ?? null;
  if (byteSize(output) > MAX_RESULT_BYTES) {
    throw stepFailed(
      null,
      Errors.outputTooLarge,
      `The saga's output is over ${MAX_RESULT_BYTES} bytes. Return less of it.`,
    );
  }
  const verdict = await contendVerdict(run, { round: 1, direction: 'commit', output });
  if (verdict.direction !== 'commit') throw stepFailed(null, Errors.aborted, 'The run has stopped going forward.');
  return finishCommit(run, verdict);
}

/** Once the verdict is commit, whoever comes by finishes the job. */
export async function finishCommit(run: Run, verdict: Verdict): Promise<RunResult> {
  let leftovers: Leftover[] = [];
  if (run.manifest.steps.some(handlesFailure)) {
    const state = await run.ledger.read();
    const skipped = [...state.steps.values()].flatMap((step) => step.skipped?.leftovers ?? []);
    const listed = [...earlierResidues(run.manifest, state), ...skipped];
    leftovers = [...new Map(listed.map((leftover) => [leftover.path, leftover])).values()];
  }
  const written = await run.ledger.write<Closing>({
    type: 'closing',
    round: verdict.round,
    outcome: 'committed',
    leftovers,
  });
  await finishRound(run, written, verdict);
  return {
    run: run.ref.id,
    outcome: 'committed',
    output: verdict.output ?? null,
    leftovers: written.fact.leftovers.length,
  };
}
