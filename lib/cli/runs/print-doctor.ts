import { misuse } from '../../contract/errors';
import { examine } from '../../doctor/doctor';
import type { Line } from '../../doctor/lines';
import { jsonArgument } from '../inputs';
import { Exit, type Output, plainText, table } from '../output';
import { openStack } from './backends';

export interface DoctorOptions {
  readonly stack: string;
  readonly saga?: string;
  readonly probe?: boolean;
  readonly input?: string;
  readonly wait?: string;
}

function rowsOf(line: Line, { colors }: Output): string[][] {
  const name = plainText(line.saga === undefined ? line.check : `${line.saga} ${line.check}`);
  const message = plainText(line.message);
  if (line.status !== 'fail') return [[line.status.replace('-', ' '), name, message]];
  return [
    ['FAIL', name, colors.red(message)],
    ['', '', `Fix: ${plainText(line.fix)}`],
  ];
}

export async function doctor(options: DoctorOptions, output: Output): Promise<void> {
  const { stack, saga } = options;
  if (!options.probe && (options.input ?? options.wait) !== undefined)
    throw misuse('--input and --wait are for --probe.');
  const backend = await openStack(stack, options);
  const probe = options.probe
    ? { input: await jsonArgument('--input', options.input ?? '{}'), waitMs: backend.waitMs }
    : undefined;
  const checks = await examine(backend, { stack, saga, probe });
  const count = (wanted: Line['status']): number => checks.filter(({ status }) => status === wanted).length;
  const [passed, failed, notChecked] = [count('pass'), count('fail'), count('not-checked')];
  output.result(
    { stack, passed, failed, notChecked, checks },
    () =>
      `${table(checks.flatMap((line) => rowsOf(line, output)))}\n\n${passed} passed, ${failed} failed, ${notChecked} not checked`,
    failed > 0 ? Exit.notPassed : Exit.ok,
  );
}
