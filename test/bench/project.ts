import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packInto } from '../package/pack';
import { run } from '../package/shell';

/** An empty project with the last commit's package installed in it. */
export function installInto(scratch: string): string {
  const project = join(scratch, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', packInto(scratch).tarball);
  for (const name of ['app.cjs', 'hand-written.cjs', 'in-process.cjs'])
    cpSync(join(__dirname, name), join(project, name));
  return project;
}

/** A saga of plain steps, each with an expression, and with an action and an undo of its own unless `actions` is less. */
export function writeSaga(project: string, steps: number, actions = steps): string {
  const folder = join(project, `steps-${steps}`);
  const lines = (count: number, line: (at: number) => string): string =>
    Array.from({ length: count }, (_, at) => line(at)).join('\n');
  const step = (at: number): string =>
    `  - { id: s${at}, do: do${at % actions}, undo: undo${at % actions}, rejects: [Refused], with: { amount: "{% $input.amount + ${at} %}" } }`;
  const handlers = (at: number): string =>
    `export const do${at} = async (input: object) => ({ ...input, at: ${at} });\nexport const undo${at} = async () => ${at};`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'handlers.ts'), lines(actions, handlers));
  // The hand-written stack's entry files.
  for (let at = 0; at < actions; at++)
    for (const name of [`do${at}`, `undo${at}`])
      writeFileSync(join(folder, `${name}.ts`), `export { ${name} } from './handlers';`);
  writeFileSync(
    join(folder, 'saga.yaml'),
    `saga: bench\nhandlers: ./handlers.ts\nkey: "{% $input.id %}"\nsteps:\n${lines(steps, step)}\n`,
  );
  return join(folder, 'saga.yaml');
}

/** Five hundred steps that all have an undo would not fit a state machine's definition, so here every tenth has one. */
export function writeLongSaga(project: string, steps: number): string {
  const path = writeSaga(project, steps, 10);
  writeFileSync(path, readFileSync(path, 'utf8').replace(/undo: undo[1-9]/g, 'readOnly: true'));
  return path;
}
