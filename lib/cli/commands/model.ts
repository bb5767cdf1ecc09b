import { Option } from 'commander';
import { collect, examples, inputOption, type Register, varOption } from '../options';

export const modelCommands: Register = (program, output) => {
  examples(program.command('boundary'), 'saga boundary saga.yaml')
    .description('list what can be undone and what cannot, for every step and tool')
    .argument('<file>')
    .action(async (file) => (await import('../model/print-boundary.js')).printBoundary(file, output));

  const plan = program
    .command('plan')
    .description('preview the rollback plan for a failure; no handler runs')
    .argument('<file>')
    .requiredOption('--fail <fault>', 'the step that fails: STEP[@after][=ErrorName]', collect)
    .addOption(inputOption())
    .addOption(varOption())
    .option('--fixtures <file>', 'outputs by step, action or signal, as JSON (default: fixtures.json beside the saga)')
    .option('--script <file>', "scripted replies for the saga's agents (default: each tool is called once)")
    .addOption(new Option('--print-prompt', 'print the exact prompt, and ask nobody').conflicts(['reply', 'bedrock']))
    .addOption(new Option('--reply <file>', 'validate a reply that was got elsewhere').conflicts('bedrock'))
    .option('--bedrock', 'ask Bedrock for the plan')
    .option('--model <id>', "with --bedrock, a model in place of the planner's")
    .action(async (file, options) => (await import('../model/preview-plan.js')).previewPlan(file, options, output));
  examples(
    plan,
    'saga plan saga.yaml --input @input.json --fail ship=AddressUnknown',
    'saga plan saga.yaml --input @input.json --fail ship --print-prompt > prompt.txt',
    'saga plan saga.yaml --input @input.json --fail ship --reply reply.txt',
    'saga plan saga.yaml --input @input.json --fail ship --bedrock',
  );

  const evaluate = program
    .command('eval')
    .description("measure a model's rollback plans on a set of failures")
    .argument('[file...]', 'files of cases (default: the set that ships, which is model-labelled)')
    .option('--bedrock', 'ask Bedrock')
    .option('--model <id>', "a model or inference profile (default: each saga's planner's)")
    .addOption(new Option('--script <file>', 'replies by case, in place of a model').conflicts('bedrock'))
    .option('--only <name>', 'run only the cases of this name or kind', collect)
    .option('--pass <percent>', 'how many must be right for exit 0 (default: 100)')
    .addOption(new Option('--list', 'list the cases; with --json, their prompts too').conflicts(['bedrock', 'script']))
    .action(async (files, options) => (await import('../model/eval-model.js')).evalModel(files, options, output));
  examples(
    evaluate,
    'saga eval --list',
    'saga eval --bedrock --model us.amazon.nova-2-lite-v1:0 --pass 90',
    'saga eval my-cases.yaml --script replies.yaml',
  );
};
