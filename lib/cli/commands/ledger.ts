import { examples, type Register, whereOptions } from '../options';

export const ledgerCommands: Register = (program, output) => {
  examples(whereOptions(program.command('runs')), 'saga runs --stack Orders --limit 10')
    .description('list runs, newest first')
    .option('--limit <count>', 'how many', '50')
    .action(async (options) => (await import('../read-ledger.js')).runs(options, output));

  examples(whereOptions(program.command('show')), 'saga show order-17')
    .description("print a run's outcome, steps and leftovers")
    .argument('<run>')
    .action(async (run, options) => (await import('../read-ledger.js')).show(run, options, output));

  examples(whereOptions(program.command('audit')), 'saga audit order-17 --json')
    .description('print every fact of a run')
    .argument('<run>')
    .action(async (run, options) => (await import('../read-ledger.js')).audit(run, options, output));

  examples(whereOptions(program.command('approvals')), 'saga approvals --stack Orders')
    .description('list the gates that wait for a person')
    .action(async (options) => (await import('../read-ledger.js')).approvals(options, output));
};
