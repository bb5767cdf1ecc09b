import { compileSaga } from '../../compile/compile';
import { misuse } from '../../contract/errors';
import { rehearse } from '../../eval/rehearse';
import { maskFact, secretsOfFacts } from '../../ledger/fact-masks';
import type { Plan } from '../../ledger/facts';
import { maskerFor } from '../../ledger/masker';
import { names } from '../../local/answers';
import { type CallRecord, judgeReply, type Validation } from '../../model/ask';
import { bedrockConverse } from '../../model/converse';
import { promptText } from '../../model/prompts';
import { type Briefing, briefingOf } from '../../planner/briefing';
import { askForPlan, fallbackPlan, planJudge, reasonNotToAsk } from '../../planner/planner';
import { parseFault } from '../../runtime/core/faults';
import { approvalReason } from '../../runtime/protocol/authored-plan';
import { readText } from '../../spec/text/read-text';
import { maskedFailure, maskedPlan } from '../../view/masking';
import { planSections } from '../../view/plan-words';
import { causeWords } from '../../view/wording';
import { checkStepFlags, jsonArgument, varArguments } from '../inputs';
import { Exit, type Output, plainText } from '../output';
import { renderSections } from '../print-sections';
import { readScript } from './model-source';

export interface PlanOptions {
  readonly fail: string[];
  readonly input?: string;
  readonly var?: string[];
  readonly fixtures?: string;
  readonly script?: string;
  readonly printPrompt?: boolean;
  readonly reply?: string;
  readonly bedrock?: boolean;
  readonly model?: string;
}

async function briefingFor(file: string, options: PlanOptions, output: Output): Promise<Briefing> {
  const saga = compileSaga(file);
  checkStepFlags(saga.manifest, options);
  const faults = options.fail.map(parseFault);
  if (faults.every(({ phase }) => phase !== 'do')) throw misuse('A preview runs no undo. Fail a step: --fail STEP.');
  const situation = await rehearse(file, {
    input: await jsonArgument('--input', options.input ?? '{}'),
    vars: await varArguments(saga.manifest, options.var),
    fixtures: options.fixtures,
    script: options.script === undefined ? undefined : readScript(options.script),
    faults,
  });
  const { step } = situation.failure;
  if (!faults.some((fault) => names(fault.step, step ?? ''))) {
    output.note(
      `The run fails with ${plainText(causeWords(situation.failure))}, and not where --fail says. Give it --input, or outputs in --fixtures.`,
    );
  }
  return briefingOf(situation);
}

async function modelPlan(
  briefing: Briefing,
  options: PlanOptions,
  calls: CallRecord[],
): Promise<Validation<Plan> | undefined> {
  if (options.reply !== undefined) return judgeReply(readText(options.reply), planJudge(briefing));
  if (!options.bedrock) return undefined;
  const { planner } = briefing.manifest;
  const model = options.model ?? planner?.model;
  if (model === undefined) throw misuse('The saga has no planner. Name a model with --model.');
  const record = async (call: CallRecord): Promise<void> => void calls.push(call);
  return askForPlan(briefing, { ...planner, model, record, converse: bedrockConverse(), isNeeded: true });
}

function printPrompt({ prompt }: Briefing, output: Output): void {
  if (!prompt) throw misuse('This run is too long to send to a model, even with its data cut.');
  const text = promptText(prompt);
  // The result ends with a line break of its own.
  output.result({ prompt: text, promptVersion: prompt.version }, () => text.replace(/\n$/, ''));
}

export async function previewPlan(file: string, options: PlanOptions, output: Output): Promise<void> {
  if (options.model !== undefined && !options.bedrock) throw misuse('--model goes with --bedrock.');
  const briefing = await briefingFor(file, options, output);
  const { manifest, state, authored } = briefing;
  const unasked = reasonNotToAsk(briefing);
  const isModelWanted = options.printPrompt || options.bedrock || options.reply !== undefined;
  if (unasked && isModelWanted) output.note(`A real run would ask no model here: ${unasked}.`);
  if (!unasked && !isModelWanted)
    output.note('Without --bedrock or --reply no model is asked. This is the authored plan.');
  if (options.printPrompt) return printPrompt(briefing, output);

  const hide = maskerFor(manifest.sensitive, state);
  const calls: CallRecord[] = [];
  const result = await modelPlan(briefing, options, calls);
  const problems = hide(result && 'problems' in result ? result.problems : []);
  const chosen = !result ? authored : 'value' in result ? result.value : fallbackPlan(briefing, problems);
  const plan = maskedPlan({ ...chosen, needsApproval: approvalReason(manifest, state, chosen) }, hide);
  const failure = maskedFailure(briefing.failure, hide);
  const verdict =
    problems.length > 0
      ? [
          'The model gave no valid plan:',
          ...problems.map((each) => `  ${plainText(each)}`),
          'The authored plan would stand.',
        ]
      : ["The model's plan is valid."];
  const lines = [
    `After ${plainText(causeWords(failure))}. Outputs are stubs or fixtures, and nothing was run.`,
    ...(result ? verdict : []),
    ...(plan.needsApproval ? [`It would wait for a person. ${plainText(plan.needsApproval)}`] : []),
    ...renderSections(planSections(manifest, { ...plan, modelProblem: undefined })),
  ];
  output.result(
    {
      run: briefing.run,
      failure,
      valid: result ? problems.length === 0 : null,
      problems,
      plan,
      authored: maskedPlan(authored, hide),
      calls: maskFact(calls, manifest.sensitive, secretsOfFacts(state.facts, manifest.sensitive)),
    },
    () => lines.join('\n'),
    problems.length > 0 ? Exit.notPassed : Exit.ok,
  );
}
