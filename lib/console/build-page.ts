import { join } from 'node:path';
import { esbuild } from '../bundle/options';

/** Where the package has the built page, beside this module. */
export const PAGE_FILE = 'page.json';

export interface PageCode {
  readonly script: string;
  readonly styles: string;
  /** The files that went into it. */
  readonly inputs?: readonly string[];
}

/** Bundles `web` for the browser. */
export async function buildPage(): Promise<PageCode> {
  const { outputFiles, metafile } = await esbuild().build({
    entryPoints: [join(__dirname, 'web', 'main.tsx')],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    outdir: 'assets',
    format: 'esm',
    target: 'es2022',
    logLevel: 'silent',
  });
  const textOf = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? '';
  return { script: textOf('.js'), styles: textOf('.css'), inputs: Object.keys(metafile.inputs) };
}
