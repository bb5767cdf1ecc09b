import { Option } from 'commander';
import { actOptions, examples, type Register } from '../options';

const ANSWERS = {
  approve: 'approve a gated step or a rollback plan',
  reject: 'reject a gated step or a plan, or give up an escalated step',
  retry: 'try an escalated step again',
  skip: 'go on without an escalated step',
} as const;

const OPERATIONS = {
  cancel: 'roll back a run that is still going forward',
  undo: 'roll back a committed run',
  resume: 'go on with a rollback that needs attention, or a run that was interrupted',
} as const;

export const actCommands: Register = (program, output) => {
  const acting = () => import('../act-on-run.js');
  for (const choice of Object.keys(ANSWERS) as (keyof typeof ANSWERS)[]) {
    examples(actOptions(program.command(choice)), `saga ${choice} order-17 ship --reason "Checked with the warehouse"`)
      .description(ANSWERS[choice])
      .argument('<run>')
      .argument('<step>', "a step's path, or plan")
      .action(async (run, step, options) => (await acting()).answer(run, step, choice, options, output));
  }

  for (const verb of Object.keys(OPERATIONS) as (keyof typeof OPERATIONS)[]) {
    examples(actOptions(program.command(verb)), `saga ${verb} order-17 --reason "Ticket 4411"`)
      .description(OPERATIONS[verb])
      .argument('<run>')
      .action(async (run, options) => (await acting()).operate(verb, run, options, output));
  }

  examples(actOptions(program.command('resolve')), 'saga resolve order-17 pay --as undone --reason "Refunded by hand"')
    .description('record what you found a step really did')
    .argument('<run>')
    .argument('<step>')
    .addOption(
      new Option('--as <finding>', 'what is true of the step')
        .choices(['done', 'not-done', 'undone'])
        .makeOptionMandatory(),
    )
    .option('--output <json>', 'with --as done, what the step would have returned')
    .action(async (run, step, options) => (await acting()).resolve(run, step, options, output));

  examples(actOptions(program.command('signal')), `saga signal order-17 paid --data '{"amount": 40}'`)
    .description('send a signal to a run')
    .argument('<run>')
    .argument('<name>')
    .option('--data <json>', "the signal's data: JSON or @file")
    .action(async (run, name, options) => (await acting()).signal(run, name, options, output));
};
