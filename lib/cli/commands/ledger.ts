import { Option } from 'commander';
import { examples, filterOptions, type Register, whereOptions, wholeNumber } from '../options';

export const ledgerCommands: Register = (program, output) => {
  examples(
    filterOptions(whereOptions(program.command('runs'))),
    'saga runs --stack Orders --limit 10',
    'saga runs --label customer=c7 --outcome needs-attention --from 2h',
  )
    .description('list runs, newest first')
    .option('--limit <count>', 'how many', wholeNumber(1), 50)
    .option('--after <place>', 'go on from where the last page ended')
    .action(async (options) => (await import('../runs/read-ledger.js')).runs(options, output));

  examples(whereOptions(program.command('show')), 'saga show order-17')
    .description("print a run's outcome, steps and leftovers")
    .argument('<run>')
    .action(async (run, options) => (await import('../runs/read-ledger.js')).show(run, options, output));

  examples(
    whereOptions(program.command('audit')),
    'saga audit order-17 --format csv > audit.csv',
    'saga audit order-17 --stack Orders --verify',
  )
    .description('print every fact of a run')
    .argument('<run>')
    .addOption(
      new Option('--format <format>', 'how to print them').choices(['timeline', 'jsonl', 'csv']).default('timeline'),
    )
    .option('--verify', 'compare the facts with the Object Lock archive')
    .action(async (run, options) => (await import('../runs/audit-run.js')).audit(run, options, output));

  examples(whereOptions(program.command('approvals')), 'saga approvals --stack Orders')
    .description('list the gates that wait for a person')
    .action(async (options) => (await import('../runs/read-ledger.js')).approvals(options, output));
};
