import { compileSaga, tryCompile } from '../compile/compile';
import { counted } from '../contract/data/counted';
import { misuse } from '../contract/errors';
import { type Diagnostic, formatDiagnostic, hasErrors } from '../spec/diagnostic';
import { Exit, type Output } from './output';

export async function checkFiles(files: readonly string[], { aws }: { aws?: boolean }, output: Output): Promise<void> {
  const diagnostics: Diagnostic[] = [];
  for (const file of files) {
    const compilation = tryCompile(file);
    diagnostics.push(...compilation.diagnostics);
    if (aws) diagnostics.push(...(await (await import('./ask-step-functions.js')).askStepFunctions(compilation)));
  }
  const paint = { error: output.colors.red, warning: output.colors.yellow, info: output.colors.cyan };
  const countOf = (severity: string): string =>
    counted(diagnostics.filter((found) => found.severity === severity).length, severity);
  const infos = diagnostics.some((found) => found.severity === 'info') ? `, ${countOf('info')}` : '';
  const summary = `${counted(files.length, 'file')} checked: ${countOf('error')}, ${countOf('warning')}${infos}.`;
  const render = (): string =>
    [...diagnostics.map((found) => formatDiagnostic(found, paint[found.severity])), summary].join('\n\n');
  output.result({ diagnostics }, render, hasErrors(diagnostics) ? Exit.notPassed : Exit.ok);
}

export function compileAndWarn(file: string, output: Output): ReturnType<typeof compileSaga> {
  const saga = compileSaga(file);
  for (const warning of saga.warnings) output.note(formatDiagnostic(warning));
  return saga;
}

export function compileFile(
  file: string,
  { machine, express }: { machine: 'saga' | 'recovery'; express?: boolean },
  output: Output,
): void {
  const saga = compileAndWarn(file, output);
  const definition = express ? saga.express : machine === 'recovery' ? saga.recovery : saga.definition;
  if (!definition) throw misuse(`${file} has no Express machine. Write "express: true" at its top.`);
  output.result(definition, () => JSON.stringify(definition, null, 2));
}
