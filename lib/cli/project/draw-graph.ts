import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { compileSaga } from '../../compile/compile';
import { Errors, messageOf, misuse, SagaError } from '../../contract/errors';
import type { Manifest } from '../../contract/manifest/manifest';
import { type DiagramOptions, toMermaid, toSvg } from '../../graph';
import type { WhereOptions } from '../options';
import { type Output, plainText } from '../output';

export interface GraphOptions extends WhereOptions {
  readonly format?: 'mermaid' | 'svg';
  readonly out?: string;
  readonly run?: string;
}

async function subjectOf(
  file: string | undefined,
  options: GraphOptions,
  output: Output,
): Promise<{ manifest: Manifest } & DiagramOptions> {
  const manifest = file === undefined ? undefined : compileSaga(file).manifest;
  if (options.run === undefined) {
    if (manifest) return { manifest };
    throw misuse("Name the saga's file, or a run with --run: saga graph saga.yaml.");
  }
  const { openBackend } = await import('../runs/backends.js');
  const { locateRun } = await import('../../runtime/operate/backend.js');
  const { reportOf } = await import('../../view/report.js');
  const run = await locateRun(await openBackend(options, output), options.run, options.saga ?? manifest?.saga);
  const { steps, leftovers } = await reportOf(run);
  return { manifest: run.manifest, steps, leftovers };
}

export async function drawGraph(file: string | undefined, options: GraphOptions, output: Output): Promise<void> {
  const { out } = options;
  const extension = extname(out ?? '').toLowerCase();
  if (['.png', '.jpg', '.jpeg', '.pdf'].includes(extension))
    throw misuse(`A graph is SVG or Mermaid, not ${extension}. Name a .svg, .mmd or .md file.`);
  const format = options.format ?? (extension === '.svg' ? 'svg' : 'mermaid');
  const { manifest, ...progress } = await subjectOf(file, options, output);
  const graph = (format === 'svg' ? toSvg : toMermaid)(manifest, progress);
  const document = { saga: manifest.saga, format, graph, file: out };
  if (out === undefined) return output.result(document, () => graph);
  try {
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(
      out,
      extension === '.md' && format === 'mermaid' ? `\`\`\`mermaid\n${graph}\n\`\`\`\n` : `${graph}\n`,
    );
  } catch (error) {
    throw new SagaError(Errors.unwritableFile, `Cannot write ${out}: ${messageOf(error)}. Choose another --out.`);
  }
  output.result(document, () => `Wrote ${plainText(out)}.`);
}
