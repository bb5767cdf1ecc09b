import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { transformSync } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as library from '../lib';
import { buildProgram } from '../lib/cli/main';
import { Output } from '../lib/cli/output';
import { tryCompile } from '../lib/compile/compile';
import { formatDiagnostic } from '../lib/spec/diagnostic';
import { command, scratchFolder } from './spec/folder';
import { blocksOf, FENCED, linksOf, PAGES, proseOf, REPOSITORY, read } from './support/manual';

const PACKED = ['README.md', 'LICENSE', ...JSON.parse(read('package.json')).files];
const program = buildProgram(new Output(false));
const { root, write } = scratchFolder();

/** The words after `saga`, as a shell would split them; nothing if the line is another command. */
function argumentsOf(line) {
  const [, rest] = /^\s*(?:\$ |-? ?run: )?(?:npx saga|saga|npm run -s saga --) (.*)/.exec(line) ?? [];
  const words = rest?.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g);
  const end = words?.findIndex((word) => /^(#|\||>|&&|;)/.test(word));
  return words?.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

function unknownWords([name, ...rest]) {
  const found = /^[A-Z-]/.test(name) ? program : program.commands.find((each) => each.name() === name);
  if (!found) return [name];
  const inner = found.commands.find((each) => each.name() === rest[0]);
  const options = [program, found, inner].flatMap((each) => each?.options ?? []);
  const flags = ['--help', '-h', ...options.flatMap(({ long, short }) => [long, short])];
  return rest.flatMap((word) => /^\[?(--?[a-z][\w-]*)/.exec(word)?.[1] ?? []).filter((flag) => !flags.includes(flag));
}

function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

const sagas = PAGES.flatMap((page) =>
  blocksOf(page)
    .filter(({ language, text }) => language === 'yaml' && /^(#.*\n)*saga:/.test(text))
    .map(({ text }, at) => [`${at + 1} of ${page}`, text]),
);

test('the manual has whole sagas to compile', () => {
  expect(sagas.length).toBeGreaterThan(0);
});

test.each(sagas)('saga %s compiles', (title, text) => {
  // A page shows no modules and no included sagas. What CommonJS exports is not known until it runs, so any name passes.
  for (const [path] of text.matchAll(/\.\/[\w./-]+\.[cm]?[jt]s\b/g)) write(join(title, path), 'module.exports = {};');
  for (const [path] of text.matchAll(/(?<=saga: )\.\/[\w./-]+/g))
    write(join(title, path), 'saga: child\nsteps: [{ id: pause, wait: 1s }]');
  const { diagnostics } = tryCompile(write(join(title, 'saga.yaml'), text));
  expect(diagnostics.filter(({ severity }) => severity === 'error').map((found) => formatDiagnostic(found))).toEqual(
    [],
  );
});

describe.each(PAGES)('%s', (page) => {
  test('names only real commands and flags', () => {
    const scripts = blocksOf(page).filter(({ language }) => ['sh', 'console', 'yaml'].includes(language));
    const lines = [
      ...scripts.flatMap(({ text }) => text.replaceAll('\\\n', ' ').split('\n')),
      ...[...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, code]) => code.replaceAll('\n', ' ')),
    ];
    const commands = lines.map(argumentsOf).filter((words) => words?.length > 0);
    expect(
      commands.flatMap((words) => unknownWords(words).map((word) => `${word} in saga ${words.join(' ')}`)),
    ).toEqual([]);
  });

  test('links only to files that are packed, and to headings that exist', () => {
    const broken = linksOf(page).filter(({ path, anchor }) => {
      const target = path ? join(dirname(page), path) : page;
      const isThere = existsSync(join(REPOSITORY, target)) && PACKED.includes(target.split(sep)[0]);
      return !isThere || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(({ link }) => link)).toEqual([]);
  });

  test('has an example before its second section', () => {
    expect(read(page).split(/^## /m, 2).join('')).toContain('```');
  });
});

test('the page on the command line names every command', () => {
  expect(
    program.commands.map((each) => each.name()).filter((name) => !read('docs/cli.md').includes(`\`saga ${name}`)),
  ).toEqual([]);
});

// Its npm and cdk commands are run by `npm run test:package`, and those with --stack need an account.
test("the tutorial's commands end as it says, and print what it shows", async () => {
  process.chdir(root);
  onTestFinished(() => process.chdir(REPOSITORY));
  let printed = '';
  for (const { language, text } of blocksOf('docs/tutorial.md')) {
    const lines = text.trim().split('\n');
    if (language === 'text') for (const line of lines) expect(printed).toContain(line);
    printed = '';
    for (const line of language === 'sh' ? lines : []) {
      const args = argumentsOf(line);
      if (!args || args.includes('--stack')) continue;
      const { exitCode, stdout, stderr } = await command(...args);
      expect(exitCode, `${line}\n${stderr}`).toBe(line.endsWith('# exits with 1') ? 1 : 0);
      printed += stdout;
    }
  }
  expect(existsSync('sagas/order/saga.types.ts')).toBe(true);
});

const recipes = read('docs/recipes.md')
  .split(/^## /m)
  .slice(1)
  .map((section) => [section.split('\n')[0], [...section.matchAll(FENCED)].map(([, , , text]) => text)]);

describe.each(recipes)('the recipe "%s"', (title, blocks) => {
  const shown = (name) => blocks.find((text) => text.startsWith(`// ${name}\n`));

  /** Makes a project of the recipe, and goes there. */
  function enter(name) {
    const folder = dirname(write(join(title, name, 'saga.yaml'), blocks[0]));
    write(join(title, name, 'handlers.ts'), shown('handlers.ts') ?? 'module.exports = {};');
    symlinkSync(join(REPOSITORY, 'node_modules'), join(folder, 'node_modules'));
    process.chdir(folder);
    onTestFinished(() => process.chdir(REPOSITORY));
  }

  test('has no warning, and commits in a simulation that breaks no guarantee', async () => {
    enter('review');
    expect((await command('check', 'saga.yaml')).stdout).toContain('0 errors, 0 warnings');
    const { reviews } = JSON.parse((await command('review', 'saga.yaml', '--budget', '20', '--json')).stdout);
    expect(reviews[0]).toMatchObject({ blockers: [], simulation: { scenarios: 20, violations: [] } });
  });

  if (shown('stack.ts'))
    test('has a stack that synthesizes with no warning', () => {
      enter('stack');
      const stack = new Stack(new App(), 'Mine');
      const { code } = transformSync(shown('stack.ts'), { loader: 'ts', format: 'cjs' });
      new Function('require', 'stack', code)((name) => (name === 'cdk-saga' ? library : require(name)), stack);
      expect(Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('cdk-saga'))).toEqual([]);
    }, 120_000);
});
