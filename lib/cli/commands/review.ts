import { type Command, Option } from 'commander';
import { collect, examples, type Register, wholeNumber } from '../options';

const STATE = "where the log and the model's answers are kept (default: .saga)";

/** `saga review` takes the options that it shares with a subcommand, so each reads them with `optsWithGlobals`. */
function subcommand(review: Command, name: string): Command {
  return review.command(name).configureHelp({ showGlobalOptions: false }).option('--state <dir>', STATE);
}

function deciding(command: Command): Command {
  return command
    .requiredOption('--by <name>', 'the reviewer')
    .requiredOption('--reason <text>', 'why')
    .option('--from <report>', "take the model's findings from this JSON report, such as CI's, and not from the log")
    .option('--input <json>', 'the input that the review was given')
    .option('--budget <count>', 'the budget that the review was given', wholeNumber(1));
}

export const reviewCommands: Register = (program, output) => {
  const review = program
    .command('review')
    .description("review a saga's design, and exit 1 while a serious finding is open")
    .argument('<file...>', 'sagas, drafts, or designs in prose (.md, .txt)')
    .option(
      '--input <json>',
      'the input to simulate with: JSON or @file (default: input.json beside the saga, or a made-up one)',
    )
    .option('--scenario <failure>', 'trace one failure: STEP[:undo][@after][=ErrorName],... or, for the model, words')
    .option('--budget <count>', 'how many scenarios to simulate (default: 300 to 2,400, by risk)', wholeNumber(1))
    .option('--bedrock', 'let a model add to the review')
    .option('--model <id>', "with --bedrock, the model (default: the planner's, or else Claude Sonnet)")
    .option('--context <file...>', 'documents for the model to cite')
    .option('--fresh', 'ask the model even if the saga is unchanged')
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'markdown', 'json', 'sarif', 'html']))
    .option('--out <file>', 'also write a report: .md, .json, .sarif or .html; may be repeated', collect)
    .option('--full', 'print every table in the terminal')
    .option(
      '--emit-tests [path]',
      'write the test scenarios for vitest, to a file or folder (default: beside the saga)',
    )
    .option('--team <name>', "for the log (default: from the saga's context or escalation)")
    .option('--state <dir>', STATE)
    .action(async (files, options) => (await import('../review/review-files.js')).reviewFiles(files, options, output));
  examples(
    review,
    'saga review sagas/*/saga.yaml',
    'saga review saga.yaml --scenario pay@after,car:undo',
    'saga review saga.yaml --bedrock --context docs/incident-12.md --out review.html --out review.sarif',
  );

  const ack = subcommand(review, 'ack')
    .description('acknowledge or override a finding, or give it a dated follow-up')
    .argument('<file>')
    .argument('<finding...>', 'ids, as the review prints them')
    .option('--override', 'the finding is wrong')
    .addOption(new Option('--due <date>', 'a follow-up, by YYYY-MM-DD').conflicts('override'))
    .action(async (file, ids, _options, command) =>
      (await import('../review/review-decisions.js')).acknowledge(file, ids, command.optsWithGlobals(), output),
    );
  examples(
    deciding(ack),
    'saga review ack saga.yaml irreversible-too-early:mail --by ana@example.com --reason "A stray receipt is harmless"',
    'saga review ack saga.yaml nobody-to-ask:ship --due 2030-01-31 --by ana@example.com --reason "Ticket 812"',
  );

  const signOff = subcommand(review, 'sign-off')
    .description('sign off a high or critical saga, as a second person')
    .argument('<file>')
    .option('--author <name>', 'who wrote it (default: its last author in git)')
    .action(async (file, _options, command) =>
      (await import('../review/review-decisions.js')).signOffFile(file, command.optsWithGlobals(), output),
    );
  examples(deciding(signOff), 'saga review sign-off saga.yaml --by ben@example.com --reason "Read with the runbook"');

  const history = subcommand(review, 'history')
    .description('show findings opened and resolved over time, and blockers that keep coming back')
    .argument('[saga...]', 'names or files (default: all)')
    .option('--team <name>', "only this team's reviews")
    .action(async (sagas, _options, command) =>
      (await import('../review/review-history.js')).showHistory(sagas, command.optsWithGlobals(), output),
    );
  examples(history, 'saga review history', 'saga review history order');
};
