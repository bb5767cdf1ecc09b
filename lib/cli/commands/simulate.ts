import { examples, inputOption, type Register, varOption, wholeNumber } from '../options';

export const simulateCommand: Register = (program, output) => {
  const command = program
    .command('simulate')
    .description('try a saga against every fault and pair of faults, and check its guarantees')
    .argument('<file>')
    .addOption(inputOption())
    .addOption(varOption())
    .option('--fixtures <file>', 'outputs by step, action or signal, as JSON (default: fixtures.json beside the saga)')
    .option('--script <file>', "agents' replies, as for saga run (default: each tool is called once)")
    .option('--real-handlers', 'call handlers and loopback HTTP targets, and judge by each find')
    .option(
      '--budget <count>',
      'the most scenarios to run, or all (default: up to 4000: single faults, then 20s of pairs)',
      (text) => (text === 'all' ? text : wholeNumber(1, undefined, ', or "all"')(text)),
    )
    .option('--seed <number>', 'which sample is taken where not all scenarios run (default: 1)', wholeNumber(0))
    .option('--orders <count>', 'how many other orders of branches and items to try (default: 3)', wholeNumber(0))
    .option('--bail', 'stop at the first violation')
    .option('--replay <scenario>', 'run one scenario, and print its timeline')
    .action(async (file, options) => (await import('../review/simulate-file.js')).simulateFile(file, options, output));
  examples(
    command,
    'saga simulate saga.yaml --input @input.json',
    'saga simulate saga.yaml --input @input.json --budget all',
    'saga simulate saga.yaml --input @input.json --real-handlers',
    "saga simulate saga.yaml --input @input.json --replay 'outage-after@pay + error@pay:undo'",
  );
};
