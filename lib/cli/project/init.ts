import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { misuse } from '../../contract/errors';
import { type Output, printedWord } from '../output';
import { Project } from './init-project';
import { appFiles, sagaFiles, stackName } from './init-templates';

/** It also names a stack and a folder, which allow less than the language does. */
const NAME = /^[A-Za-z][A-Za-z0-9_-]{0,63}$/;

function nextSteps(project: Project, name: string, needsInstall: boolean, isDraft: boolean): string[] {
  const saga = `sagas/${name}`;
  const files = `${saga}/saga.yaml --input @${saga}/input.json`;
  const uses = isDraft
    ? [`npx saga boundary ${saga}/saga.yaml`, `npx saga mcp ${files}`]
    : [`npx saga run ${files}`, project.usesJest ? 'npx jest' : 'npx vitest run', 'npx cdk synth'];
  return [
    ...(project.folder === '.' ? [] : [`cd ${printedWord(project.folder)}`]),
    ...(needsInstall ? ['npm install'] : []),
    ...uses,
  ];
}

function wiring(name: string): string {
  return [
    'Your CDK app was left as it is. To deploy the saga, add this to one of its stacks:',
    "  import { Saga } from 'cdk-saga';",
    `  new Saga(this, '${stackName(name)}', { spec: 'sagas/${name}/saga.yaml' });`,
  ].join('\n');
}

/** Writes only files that are not there, and adds to package.json and .gitignore only what they lack. */
export async function init(folder: string, options: { name?: string; mcp?: string }, output: Output): Promise<void> {
  const { mcp, name = mcp === undefined ? 'order' : 'tools' } = options;
  if (!NAME.test(name)) throw misuse('--name takes up to 64 letters, digits, "_" and "-", and starts with a letter.');
  const project = new Project(folder);
  // A draft starts its server by a command, so it cannot be deployed as it is, and gets no app.
  const isDraft = mcp !== undefined;
  const draft = isDraft
    ? await (await import('../mcp/draft-files.js')).draftFiles(mcp, name, join(folder, 'sagas', name))
    : undefined;
  const files = { ...sagaFiles(project, name, draft), ...(project.hasApp || isDraft ? {} : appFiles(name)) };
  const kept = Object.keys(files).filter((path) => existsSync(join(folder, path)));
  const created = Object.keys(files).filter((path) => !kept.includes(path));
  for (const path of created) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), files[path] as string, { flag: 'wx' });
  }
  const added = { 'package.json': project.addPackages({ isDraft }), '.gitignore': project.addIgnores() };
  const next = nextSteps(project, name, added['package.json'].length > 0, isDraft);
  const report = [
    ...created.map((path) => `created  ${path}`),
    ...kept.map((path) => `kept     ${path}, which was already there`),
    ...Object.entries(added).flatMap(([path, what]) =>
      what.length > 0 ? `added    to ${path}: ${what.join(', ')}` : [],
    ),
  ];
  const paragraphs = [
    report.join('\n'),
    ...(project.hasApp && !isDraft ? [wiring(name)] : []),
    ['Next:', ...next.map((command) => `  ${command}`)].join('\n'),
  ];
  output.result({ saga: `sagas/${name}/saga.yaml`, created, kept, added, next }, () => paragraphs.join('\n\n'));
}
