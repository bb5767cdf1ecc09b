import { Option } from 'commander';
import { RESOLVED_AS } from '../../ledger/facts';
import { actOptions, examples, type Register } from '../options';

const ANSWERS = {
  approve: 'approve a gated step or a rollback plan',
  reject: 'reject a gated step or a plan, or give up an escalated step',
  retry: 'try an escalated step again',
  skip: 'go on without an escalated step',
} as const;

const OPERATIONS = {
  cancel: 'roll back a run that is still going forward',
  resume: 'go on with a rollback that needs attention, or a run that was interrupted',
  finish: 'close as committed a run that you completed by hand past its pivot, or whose undo undid nothing',
} as const;

export const actCommands: Register = (program, output) => {
  const acting = () => import('../runs/act-on-run.js');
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

  examples(
    actOptions(program.command('undo')),
    'saga undo order-17 --reason "Wrong customer"',
    'saga undo --from 2026-03-01T09:00Z --to 2026-03-01T10:00Z   # a dry run, which says how to confirm',
  )
    .description('roll back a committed run, or those of a time range')
    .argument('[run]')
    .option('--from <time>', 'runs that opened from this time on: a time with its zone, or how long ago')
    .option('--to <time>', 'and before this time (default: now)')
    .addOption(new Option('--dry-run', 'only list the runs of the range, as is the default').conflicts('confirm'))
    .option('--confirm <code>', "undo the range's runs, with the code from the dry run")
    .action(async (run, options, command) => {
      if (run === undefined) return (await import('../runs/undo-many.js')).undoMany(options, output);
      if (options.from ?? options.to ?? options.confirm ?? options.dryRun)
        command.error('name a run or a range, not both');
      return (await acting()).operate('undo', run, options, output);
    });

  examples(actOptions(program.command('forget')), 'saga forget order-17 --reason "Erasure request 88"')
    .description("erase a closed run's sensitive data")
    .argument('<run>')
    .action(async (run, options) => (await import('../runs/audit-run.js')).forgetRun(run, options, output));

  examples(actOptions(program.command('resolve')), 'saga resolve order-17 pay --as undone --reason "Refunded by hand"')
    .description('record what you found a step really did')
    .argument('<run>')
    .argument('<step>')
    .addOption(new Option('--as <resolution>', 'what is true of the step').choices(RESOLVED_AS).makeOptionMandatory())
    .option('--output <json>', 'with --as done, what the step would have returned')
    .action(async (run, step, options) => (await acting()).resolve(run, step, options, output));

  examples(actOptions(program.command('signal')), `saga signal order-17 paid --data '{"amount": 40}'`)
    .description('send a signal to a run')
    .argument('<run>')
    .argument('<name>')
    .option('--data <json>', "the signal's data: JSON or @file")
    .action(async (run, name, options) => (await acting()).signal(run, name, options, output));
};
