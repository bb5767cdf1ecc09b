import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isObject } from '../../contract/data/json';
import { Errors, misuse, SagaError } from '../../contract/errors';
import { packagePath } from '../../contract/package-path';
import { readText } from '../../spec/text/read-text';
import { parseJsonText } from '../json-text';

type Versions = Record<string, string>;

interface PackageJson {
  readonly version?: string;
  readonly private?: boolean;
  readonly scripts?: Versions;
  readonly dependencies?: Versions;
  readonly devDependencies?: Versions;
  readonly peerDependencies?: Versions;
}

/** What `npm init` writes, which is no script of the user's. */
const NO_TEST = /no test specified/;
const IGNORED = ['node_modules', 'cdk.out', '.saga'];

function versionsIn({ dependencies, devDependencies, peerDependencies }: PackageJson): Versions {
  return { ...devDependencies, ...peerDependencies, ...dependencies };
}

/** The folder that `saga init` adds to, as it was found. */
export class Project {
  readonly hasApp: boolean;
  readonly usesJest: boolean;
  private readonly text: string;
  private readonly settings: PackageJson;

  constructor(readonly folder: string) {
    if (existsSync(folder) && !statSync(folder).isDirectory())
      throw misuse(`${folder} is a file. Name the project's folder.`);
    const path = join(folder, 'package.json');
    this.text = existsSync(path) ? readText(path) : '{\n  "private": true\n}\n';
    const settings = parseJsonText(this.text, path);
    if (!isObject(settings)) throw new SagaError(Errors.unreadableFile, `${path} holds no object. Mend the file.`);
    this.settings = settings;
    this.hasApp = existsSync(join(folder, 'cdk.json'));
    this.usesJest = 'jest' in versionsIn(settings) && !('vitest' in versionsIn(settings));
  }

  /** The installed package's own schema, which is always that of its version. */
  installedSchema(): string | undefined {
    for (let folder = resolve(this.folder); ; folder = dirname(folder)) {
      const schema = join(folder, 'node_modules', 'cdk-saga', 'dist', 'schema.json');
      if (existsSync(schema)) return schema;
      if (folder === dirname(folder)) return undefined;
    }
  }

  /** Returns the packages that were added, each in the version that this package is tested with. */
  addPackages({ isDraft }: { isDraft: boolean }): string[] {
    const own: PackageJson = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
    const tested: Versions = { ...versionsIn(own), 'cdk-saga': `^${own.version}` };
    const forApp = this.hasApp ? [] : ['aws-cdk', 'aws-cdk-lib', 'constructs', 'tsx', 'typescript', '@types/node'];
    const wanted = ['cdk-saga', ...(isDraft ? [] : [...forApp, ...(this.usesJest ? [] : ['vitest'])])];
    const missing = wanted.filter((name) => !(name in versionsIn(this.settings)));
    if (missing.length === 0) return missing;
    const { scripts, devDependencies } = this.settings;
    const needsTest = !isDraft && !this.usesJest && (scripts?.test === undefined || NO_TEST.test(scripts.test));
    const versions = Object.entries(devDependencies ?? {}).concat(missing.map((name) => [name, `${tested[name]}`]));
    const settings = {
      ...this.settings,
      ...(needsTest && { scripts: { ...scripts, test: 'vitest run' } }),
      devDependencies: Object.fromEntries(versions.sort(([a], [b]) => a.localeCompare(b, 'en'))),
    };
    const indent = /^[ \t]+/m.exec(this.text)?.[0] ?? 2;
    const lineEnd = this.text.includes('\r\n') ? '\r\n' : '\n';
    const text = `${JSON.stringify(settings, null, indent)}\n`.replaceAll('\n', lineEnd);
    writeFileSync(join(this.folder, 'package.json'), text);
    return missing;
  }

  /** Local runs keep their inputs in .saga, which does not belong in a repository. */
  addIgnores(): string[] {
    const path = join(this.folder, '.gitignore');
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    const present = text.split('\n').map((line) => line.trim().replace(/^\/|\/$/g, ''));
    const missing = IGNORED.filter((name) => !present.includes(name));
    if (missing.length > 0) appendFileSync(path, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
    return missing;
  }
}
