import {
  bedrockOption,
  examples,
  localOption,
  type Register,
  scriptOption,
  stackOption,
  stateOption,
  wholeNumber,
} from '../options';

export const consoleCommand: Register = (program, output) => {
  const command = program
    .command('console')
    .description("serve the operator's web page, on loopback")
    .argument('[file...]', 'sagas whose design reviews to show')
    .addOption(stateOption())
    .addOption(stackOption())
    .option('--saga <name>', 'show only this saga')
    .option('--port <number>', 'the port (default: 7242, or any free one if that is taken)', wholeNumber(0, 65_535))
    .option('--no-open', 'do not open a browser')
    .addOption(localOption('--by <name>', 'who acts in a local run (default: your user name)'))
    .addOption(bedrockOption())
    .addOption(scriptOption())
    .addOption(localOption('--real-targets', 'go on with runs that began with --real-targets'))
    .action(async (files, options) => (await import('../runs/serve-console.js')).serveConsole(files, options, output));
  examples(command, 'saga console', 'saga console --stack Orders', 'saga console sagas/*/saga.yaml');
};
