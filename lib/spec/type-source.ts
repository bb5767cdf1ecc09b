import { compile, type JSONSchema } from 'json-schema-to-typescript';
import type { Options } from 'prettier';
import * as estree from 'prettier/plugins/estree';
import * as typescript from 'prettier/plugins/typescript';
import { format } from 'prettier/standalone';
import type { JsonObject } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { type ActionUse, actionSpec, actionUses, handlerOf, longForm } from './calls';
import { loopsAround, type SagaFile } from './tree';

export const GENERATED_MARK = '// Written by "saga types". Change the saga, and run it again.';

const OPTIONS = {
  bannerComment: '',
  additionalProperties: false,
  ignoreMinAndMaxItems: true,
  enableConstEnums: false,
  // The runtime follows no reference out of a schema, so none is fetched here.
  $refOptions: { resolve: { external: false, file: false, http: false } },
  // Its own formatting would bring in every language that Prettier knows.
  format: false,
} as const;

const STYLE = {
  parser: 'typescript',
  plugins: [typescript, estree],
  singleQuote: true,
  printWidth: 120,
  trailingComma: 'none',
} satisfies Options;

function pascalCase(name: string): string {
  const joined = name.replace(/(?:^|[^A-Za-z0-9]+)([A-Za-z0-9]?)/g, (_all, first: string) => first.toUpperCase());
  return /^[A-Z]/.test(joined) ? joined : `Action${joined}`;
}

/** One file's types, each under a name of its own. */
class Declarations {
  readonly texts: string[] = [];
  private readonly taken = new Set(['Handlers', 'Handler', 'UndoHandler']);

  async add(wanted: string, schema: JsonObject | undefined): Promise<string | undefined> {
    if (!schema) return undefined;
    const name = this.claim(wanted);
    try {
      const text = await format(await compile(this.withOwnNames(schema, name), name, OPTIONS), STYLE);
      this.texts.push(text.trimEnd());
      return name;
    } catch (error) {
      throw new SagaError(Errors.invalidSpec, `The schema of ${name} cannot be made a type. ${messageOf(error)}`);
    }
  }

  private claim(wanted: string): string {
    // The generator writes a capital after a digit, and the name must be the one that it writes.
    const base = wanted.replace(/\d[a-z]/g, (pair) => pair.toUpperCase());
    let name = base;
    for (let count = 2; this.taken.has(name); count++) name = `${base}${count}`;
    this.taken.add(name);
    return name;
  }

  /** A title or a definition becomes a named type, and two schemas may well both have an "Address". */
  private withOwnNames(schema: JsonObject, name: string): JSONSchema {
    const copy = JSON.parse(JSON.stringify(schema), (key, value) => {
      if ((key === 'title' || key === '$id') && typeof value === 'string') return undefined;
      const isDefinitions = (key === '$defs' || key === 'definitions') && value?.type === undefined;
      for (const [part, definition] of isDefinitions ? Object.entries(value ?? {}) : [])
        Object.assign(definition ?? {}, { title: this.claim(name + pascalCase(part)) });
      return value;
    });
    return { ...copy, title: name };
  }
}

/** Without `with`, a step outside a loop gets the saga's input, and so does its undo. */
function getsSagaInput({ owner, role }: ActionUse): boolean {
  if (!owner || owner.isTool || role === 'choice' || loopsAround(owner.step).length > 0) return false;
  const ownWith =
    role === 'undo' || role === 'mitigate' || role === 'find' ? longForm(owner.spec[role] ?? {}).with : undefined;
  return owner.spec.with === undefined && ownWith === undefined;
}

function unionOf(types: readonly (string | undefined)[]): string {
  return types.includes(undefined) ? 'unknown' : [...new Set(types)].join(' | ');
}

/** TypeScript for a saga's input, its actions' inputs and outputs, and its handlers. */
export async function typesOf(file: SagaFile): Promise<string> {
  const declarations = new Declarations();
  const sagaInput = await declarations.add('SagaInput', file.spec.input ?? { tsType: 'unknown' });
  const uses = actionUses(file);
  const types = new Map<string | undefined, { input?: string; output?: string }>();
  const names = [...new Set([...uses.map((use) => use.name), ...Object.keys(file.spec.actions ?? {})])];
  for (const name of names) {
    const { input, output } = actionSpec(file, name);
    types.set(name, {
      input: await declarations.add(`${pascalCase(name)}Input`, input),
      output: await declarations.add(`${pascalCase(name)}Output`, output),
    });
  }
  const members = names.flatMap((name) => {
    const own = uses.filter((use) => use.name === name);
    if (own.length === 0 || !handlerOf(file, name)) return [];
    const input = types.get(name)?.input ?? (own.every(getsSagaInput) ? sagaInput : 'unknown');
    const isUndo = own.every(({ role }) => role === 'undo' || role === 'choice' || role === 'mitigate');
    const orNone = own.some(({ role }) => role === 'find') ? ' | null | undefined' : '';
    const output = unionOf(
      isUndo ? own.map(({ owner }) => types.get(owner?.spec.do)?.output) : [types.get(name)?.output],
    );
    const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : `'${name}'`;
    return `  ${key}: ${isUndo ? 'UndoHandler' : 'Handler'}<${input}, ${output}${output === 'unknown' ? '' : orNone}>;`;
  });
  const imported = ['Handler', 'UndoHandler'].filter((type) => members.some((member) => member.includes(`: ${type}<`)));
  const parts = [
    GENERATED_MARK,
    ...(members.length > 0 ? [`import type { ${imported.join(', ')} } from 'cdk-saga/handler';`] : []),
    ...declarations.texts,
    ...(members.length > 0 ? [`export interface Handlers {\n${members.join('\n')}\n}`] : []),
  ];
  return `${parts.join('\n\n')}\n`;
}
