import type { Notice } from '../ledger/lists/work';
import { oneLine } from './brief';

// Commands, and parts of them, that a person is to paste. They are safe in a shell, whatever they name.

/** A word as it must be typed into a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@./:][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Quotes do not keep a run named `--all` from being read as a flag, so such arguments go last, behind `--`. */
export function needsEndOfFlags(args: readonly string[]): boolean {
  return args.some((arg) => arg.startsWith('-'));
}

/** The parts of `NAME=VALUE`, of which the value may be empty. Both are empty for any other text. */
export function nameAndValue(text: string): [name: string, value: string] {
  const [, name = '', value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  return [name, value];
}

interface SagaPlace {
  /** The stack and the saga. */
  readonly scope: string;
  /** A local run's folder. */
  readonly state?: string;
}

export function sagaFlags({ scope, state }: SagaPlace): string {
  const [stack, saga] = [scope.slice(0, scope.lastIndexOf('/')), scope.slice(scope.lastIndexOf('/') + 1)];
  const local = state === undefined ? '' : `--state ${shellWord(oneLine(state))} `;
  return `${stack === 'local' ? local : `--stack ${shellWord(stack)} `}--saga ${shellWord(saga)}`;
}

/** The filters that find the runs of a cause. */
export function causeFlags({ step, error }: { readonly step: string | null; readonly error?: string }): string {
  const flags = [
    step !== null && `--step ${shellWord(step)}`,
    error !== undefined && `--error ${shellWord(oneLine(error))}`,
  ];
  return flags.filter(Boolean).join(' ');
}

/** Shows what a notice is about. */
export function showCommand({
  notice,
  ...place
}: SagaPlace & { notice: Pick<Notice, 'kind' | 'run' | 'name'> }): string {
  const flags = sagaFlags(place);
  if (notice.kind === 'digest') return `saga console ${flags}`;
  const { name = notice.run } = notice;
  return `saga show ${flags} ${needsEndOfFlags([name]) ? '-- ' : ''}${shellWord(oneLine(name))}`;
}
