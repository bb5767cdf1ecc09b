import { extname } from 'node:path';
import { type CompiledSaga, tryCompile } from '../compile/compile';
import { canonicalJson, isObject } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import type { Risk } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import { actionSpec } from '../spec/calls';
import type { Diagnostic } from '../spec/diagnostic';
import { readText } from '../spec/text/read-text';
import { filesOf, type SagaFile } from '../spec/tree';
import { highestRisk, type Location } from './finding';
import { type OutlineStep, outlineOf } from './outline';

/** What is reviewed: a saga that compiles, a draft that does not, or a description in words. */
export interface Design {
  readonly path: string;
  readonly kind: 'saga' | 'draft' | 'prose';
  readonly name: string;
  /** Changes with the meaning of the saga and of those that it includes, and not with comments or layout. */
  readonly version: string;
  /** The highest that it, or a saga that it includes, declares. */
  readonly risk: Risk;
  readonly team: string | null;
  /** The file as written, where there is no spec to be had from it. */
  readonly text?: string;
  readonly file?: SagaFile;
  readonly saga?: CompiledSaga;
  readonly diagnostics: readonly Diagnostic[];
  readonly outline: readonly OutlineStep[];
  readonly byId: ReadonlyMap<string, OutlineStep>;
}

const PROSE = ['.md', '.markdown', '.txt', '.rst', '.adoc'];

export function shortHash(value: unknown, length = 12): string {
  return Buffer.from(digest(canonicalJson(value)), 'base64url')
    .toString('hex')
    .slice(0, length);
}

function teamOf({ spec }: SagaFile): string | null {
  const context = isObject(spec.context) ? spec.context : {};
  const named = [context.team ?? context.owner ?? context.owners].flat().filter((each) => typeof each === 'string');
  return named.length > 0 ? named.join(', ') : (spec.escalation?.to ?? null);
}

export function loadDesign(path: string): Design {
  const isProse = PROSE.includes(extname(path).toLowerCase());
  const { file, saga, diagnostics } = isProse
    ? { diagnostics: [], file: undefined, saga: undefined }
    : tryCompile(path);
  if (!file) {
    const text = readText(path).replaceAll('\r\n', '\n');
    const name = /^saga: *["']?([\w-]+)/m.exec(text)?.[1] ?? path.replace(/^.*[\\/]|\.\w+$/g, '');
    const kind = isProse ? 'prose' : 'draft';
    return {
      path,
      kind,
      name,
      version: shortHash(text),
      risk: 'low',
      team: null,
      text,
      diagnostics,
      outline: [],
      byId: new Map(),
    };
  }
  const outline = outlineOf(file);
  return {
    path,
    kind: saga ? 'saga' : 'draft',
    name: file.spec.saga,
    version: shortHash(filesOf(file).map(({ spec }) => ({ ...spec, $schema: undefined }))),
    risk: highestRisk(...filesOf(file).map(({ spec }) => spec.risk ?? 'low')),
    team: teamOf(file),
    file,
    saga,
    diagnostics,
    outline,
    byId: new Map(outline.toReversed().map((step) => [step.id, step])),
  };
}

/** The step that an id or a path means. */
export function stepNamed({ byId }: Design, name: string): OutlineStep | undefined {
  return byId.get(parsePath(name).id);
}

/** Stands for these steps with their actions and defaults; without any, for the whole saga. */
export function basisOf(design: Design, ids: readonly string[], more?: unknown): string {
  const parts = ids.flatMap((id) => {
    const step = design.byId.get(id);
    if (!step) return [];
    const { spec, file, undos, pastPivot, within } = step;
    const actions = [spec.do ?? '', ...undos].map((name) => actionSpec(file, name));
    return [{ spec, actions, pastPivot, defaults: file.spec.defaults, within: within.map(({ block }) => block.id) }];
  });
  return parts.length === 0 && more === undefined ? design.version : shortHash([parts, more]);
}

export function locationOf(design: Design, ids: readonly string[]): Location {
  const step = design.byId.get(ids[0] ?? '');
  if (!step) return { file: design.path, line: 1, column: 1 };
  const { file, line, column } = step.file.source.diagnose(step.path, '', 'info', '');
  return { file, line, column };
}
