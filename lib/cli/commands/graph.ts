import { Option } from 'commander';
import { examples, type Register, whereOptions } from '../options';

export const graphCommand: Register = (program, output) => {
  const command = program
    .command('graph')
    .description('draw a saga with its undos, gates, pivot and compensation boundary')
    .argument('[file]')
    .addOption(new Option('--format <format>', 'default: mermaid, or svg for a .svg file').choices(['mermaid', 'svg']))
    .option('-o, --out <file>', 'write to a file; a .md file gets a code fence')
    .option('--run <id>', 'draw a run, coloured by the status of its steps')
    .action(async (file, options) => (await import('../project/draw-graph.js')).drawGraph(file, options, output));
  examples(
    whereOptions(command),
    'saga graph saga.yaml',
    'saga graph saga.yaml --out saga.svg',
    'saga graph --run order-17 --stack Orders --out order-17.svg',
  );
};
