import { Option } from 'commander';
import { examples, type Register, wholeNumber } from '../options';

export const consoleCommand: Register = (program, output) => {
  const local = (flags: string, description: string): Option => new Option(flags, description).conflicts('stack');
  const command = program
    .command('console')
    .description("serve the operator's web page, on loopback")
    .argument('[file...]', 'sagas whose design reviews to show')
    .option('--state <dir>', 'where local runs are kept (default: .saga)')
    .addOption(new Option('--stack <name>', 'use a deployed stack, under your own AWS credentials').conflicts('state'))
    .option('--saga <name>', 'show only this saga')
    .option('--port <number>', 'the port (default: 7242, or any free one if that is taken)', wholeNumber(0, 65_535))
    .option('--no-open', 'do not open a browser')
    .addOption(local('--by <name>', 'who acts in a local run (default: your user name)'))
    .addOption(local('--bedrock', 'call Bedrock where the saga uses a model'))
    .addOption(local('--script <file>', 'use scripted replies in place of a model').conflicts('bedrock'))
    .addOption(local('--real-targets', 'go on with runs that began with --real-targets'))
    .action(async (files, options) => (await import('../runs/serve-console.js')).serveConsole(files, options, output));
  examples(command, 'saga console', 'saga console --stack Orders', 'saga console sagas/*/saga.yaml');
};
