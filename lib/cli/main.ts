import { Command, CommanderError } from 'commander';
import { Errors, messageOf } from '../contract/errors';
import { COMMANDS } from './commands';
import { Exit, Output, plainText } from './output';

/** Refusals that come from a run's state, and not from how the command was used. */
const NOT_PASSED: readonly string[] = [Errors.refused, Errors.alreadyDecided, Errors.waitTimeout];

const HELP = `
Examples:
  saga check sagas/order/saga.yaml
  saga run sagas/order/saga.yaml --input @sagas/order/input.json --approve all
  saga approvals --stack Orders

Exit codes: 0 all is well; 1 the run did not commit, or a check did not pass; 2 bad usage or unusable input.`;

export function buildProgram(output: Output): Command {
  const program = new Command('saga')
    .description('Check, run and operate sagas, locally or on a deployed stack.')
    .option('--json', 'print one JSON document on standard output, and all else on standard error')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => output.stdout.write(text),
      writeErr: (text) => output.stderr.write(text),
      outputError: () => {},
    })
    .addHelpText('after', HELP)
    .exitOverride();
  for (const register of COMMANDS) register(program, output);
  return program;
}

function refuse(error: unknown, output: Output): void {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  const { name = 'Error', diagnostics, stack } = error as Error & { diagnostics?: unknown };
  const usage =
    isUsage && error.code === 'commander.help'
      ? 'Name a command'
      : messageOf(error)
          .replace(/^error: /, '')
          .replace(/\.$/, '');
  const message = isUsage ? `${usage}. See "saga --help".` : messageOf(error) || name;
  if (output.isJson) output.result({ error: isUsage ? Errors.usage : name, message, diagnostics }, () => '');
  output.note(diagnostics ? message : `saga: ${message.split('\n').map(plainText).join('\n')}`);
  if (process.env.SAGA_DEBUG && stack) output.note(stack);
  output.exitCode = NOT_PASSED.includes(name) ? Exit.notPassed : Exit.unusable;
}

/** Runs one command, and returns its exit code. */
export async function main(args: readonly string[], output = new Output(args.includes('--json'))): Promise<number> {
  try {
    await buildProgram(output).parseAsync(args, { from: 'user' });
  } catch (error) {
    refuse(error, output);
  }
  return output.exitCode;
}
