// Compares what each entry point exports with its report in test/api/. With --write, it updates the reports.

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';
import { ROOT } from './build/settings';
import { emitDeclarations } from './build/tsc';

const REPORTS = join(ROOT, 'test', 'api');
const ENTRIES = {
  'cdk-saga': 'lib/index.d.ts',
  handler: 'lib/handler.d.ts',
  runtime: 'lib/runtime/index.d.ts',
  testing: 'lib/testing/index.d.ts',
  mcp: 'lib/mcp/index.d.ts',
};

/** What exported types are only worked out from. The reports show them, and nobody needs to import them. */
const WORKINGS = [
  ...['BULK_VERBS', 'ENVELOPES', 'EVENT_SOURCE', 'EventTypes', 'FAULT_KINDS', 'RESOLVED_AS'],
  ...['OF_ONE_FUNCTION', 'SETTINGS', 'ruleFields', 'sagaSchema', 'stepFields'],
  ...['BlockKey', 'CallKey', 'CalledIn', 'Written'],
];

function configOf(name: string, entry: string, folder: string): ExtractorConfig {
  const compilerOptions = { module: 'node16', target: 'es2022', types: ['node'], strict: true, skipLibCheck: true };
  const files = Object.values(ENTRIES).map((each) => join(folder, each));
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(ROOT, 'package.json'),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: join(folder, entry),
      compiler: { overrideTsconfig: { compilerOptions, files } },
      newlineKind: 'lf',
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: name,
        reportFolder: REPORTS,
        reportTempFolder: folder,
      },
      messages: { extractorMessageReporting: { 'ae-forgotten-export': { logLevel: ExtractorLogLevel.Warning } } },
    },
  });
}

function problemsOf(name: string, config: ExtractorConfig, compilerState: CompilerState, writes: boolean): string[] {
  const problems: string[] = [];
  const { apiReportChanged } = Extractor.invoke(config, {
    compilerState,
    localBuild: writes,
    messageCallback(message) {
      message.handled = true;
      if (message.messageId === 'ae-forgotten-export' && !WORKINGS.some((each) => message.text.includes(`"${each}"`)))
        problems.push(`${name}: ${message.text}. Export it, or mark the member that has it as @internal.`);
      if (message.logLevel === ExtractorLogLevel.Error) problems.push(`${name}: ${message.text}`);
    },
  });
  if (writes || !apiReportChanged) return problems;
  const reports = [config.reportFolder, config.reportTempFolder].map((folder) => join(folder, `${name}.api.md`));
  spawnSync('git', ['--no-pager', 'diff', '--no-index', ...reports], { stdio: 'inherit' });
  return [...problems, `${name} differs from its report. If that is meant, run "npm run api -- --write".`];
}

// Within the repository, so that the declarations find node_modules.
mkdirSync(join(ROOT, '.cache'), { recursive: true });
const folder = mkdtempSync(join(ROOT, '.cache', 'api-'));
try {
  // Internal members are left out here, and kept in the package for the programs that use them already.
  emitDeclarations('--stripInternal', '--outDir', folder);
  let compilerState: CompilerState | undefined;
  const problems = Object.entries(ENTRIES).flatMap(([name, entry]) => {
    const config = configOf(name, entry, folder);
    compilerState ??= CompilerState.create(config);
    return problemsOf(name, config, compilerState, process.argv.includes('--write'));
  });
  console.log(problems.join('\n') || 'Each entry point is as its report says.');
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  rmSync(folder, { recursive: true });
}
