import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Output } from './output';

/** Adds commands to the program. What a command needs is imported when it runs, so that `check` starts quickly. */
export type Register = (program: Command, output: Output) => void;

export interface WhereOptions {
  readonly state?: string;
  readonly stack?: string;
  readonly saga?: string;
}

export interface DriveOptions extends WhereOptions {
  readonly wait?: string;
  readonly bedrock?: boolean;
  readonly script?: string;
  readonly realTargets?: boolean;
  readonly fail?: string[];
  readonly approve?: string[];
  readonly reject?: string[];
  readonly expire?: string[];
}

export interface ActOptions extends DriveOptions {
  readonly reason?: string;
  readonly by?: string;
}

export interface FilterOptions {
  readonly label?: string[];
  readonly outcome?: string;
  readonly error?: string;
  readonly step?: string;
  readonly from?: string;
  readonly to?: string;
}

export const FILTER_FLAGS = ['label', 'outcome', 'error', 'step', 'from', 'to'] as const;

export interface BulkFlags extends ActOptions, FilterOptions {
  readonly all?: boolean;
  readonly dryRun?: boolean;
  readonly confirm?: string;
  readonly limit?: number;
  readonly rate?: number;
}

/** Reads a flag's value. `orElse` names what else the flag takes. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER, orElse = ''): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `from ${least}` : `from ${least} to ${most}`;
  return (text) => {
    const value = Number(text);
    if (text.trim() !== '' && Number.isInteger(value) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It takes a whole number ${range}${orElse}.`);
  };
}

function aboveZero(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It takes a number above 0, such as 10 or 0.5.');
  return Number(text);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

export function stateOption(): Option {
  return new Option('--state <dir>', 'where local runs are kept (default: .saga)');
}

export function stackOption(): Option {
  return new Option('--stack <name>', 'use a deployed stack, under your own AWS credentials').conflicts('state');
}

/** A flag that does not go with `--stack`. */
export function localOption(flags: string, description: string): Option {
  return new Option(flags, description).conflicts('stack');
}

export function bedrockOption(): Option {
  return localOption('--bedrock', 'call Bedrock where the saga uses a model');
}

export function scriptOption(): Option {
  return localOption('--script <file>', 'use scripted replies in place of a model').conflicts('bedrock');
}

/** For a command that reads the ledger. */
export function whereOptions(command: Command): Command {
  return command
    .addOption(stateOption())
    .addOption(stackOption())
    .option('--saga <name>', 'which saga, where there are several');
}

/** For a command after which a run goes on. */
export function driveOptions(command: Command): Command {
  return whereOptions(command)
    .option('--fail <fault>', 'fail every attempt of a step: STEP[:undo|:find][@after][=ErrorName]', collect)
    .option('--approve <step>', 'approve the gate at STEP, plan or all', collect)
    .option('--reject <step>', 'reject the gate at STEP or plan', collect)
    .addOption(localOption('--expire <step>', 'let the gate or signal at STEP or plan run out').argParser(collect))
    .addOption(bedrockOption())
    .addOption(scriptOption())
    .addOption(localOption('--real-targets', 'call aws and lambda targets, and read secrets, on your AWS account'))
    .option(
      '--wait <duration>',
      'how long to follow a run on a stack, or a local one that waits for a callback (default: 5m)',
    );
}

/** For a command that acts on a run, and is recorded. */
export function actOptions(command: Command): Command {
  return driveOptions(command)
    .option('--reason <text>', 'why, for the audit log')
    .addOption(
      localOption(
        '--by <name>',
        'who acts in a local run (default: your user name); on a stack, your AWS identity does',
      ),
    );
}

export function filterOptions(command: Command): Command {
  return command
    .option('--label <name=value>', 'runs with this label', collect)
    .option('--outcome <outcome>', 'committed, rolled-back, mitigated, needs-attention, waiting or running')
    .option('--error <name>', 'runs in which a step or an undo failed with this error')
    .option('--step <id>', 'runs that failed at this step, or wait at it')
    .option('--from <time>', 'runs that opened from this time on: a time with its zone, or how long ago')
    .option('--to <time>', 'and before this time (default: now)');
}

/** For a command that acts on one run, or with --all on many. */
export function bulkOptions(command: Command): Command {
  return filterOptions(actOptions(command).option('--all', 'act on every run that the filters match, after a dry run'))
    .addOption(new Option('--dry-run', 'only list the runs, as is the default').conflicts('confirm'))
    .option('--confirm <code>', 'act on the runs of the dry run that gave this code')
    .option('--limit <count>', 'with --all, take only the newest so many', wholeNumber(1))
    .option('--rate <runs>', 'with --all, how many runs a second (default: 10)', aboveZero);
}

export function inputOption(): Option {
  return new Option('--input <json>', 'the input: JSON, @file, or @- for standard input (default: {})');
}

export function varOption(): Option {
  return new Option('--var <name=value>', "override one of the saga's vars").argParser(collect);
}
