import { type Json, type JsonObject, own } from '../data/json';
import { callsOf, stepOf } from './lookup';
import type { ChildStep, Manifest, Step } from './manifest';

type Declaring = Pick<Manifest, 'steps' | 'vars'>;

/** How the construct and `--var` name one included saga's var or group, where others have one of that name. */
export function fullName(saga: string, name: string): string {
  return `${saga}.${name}`;
}

/** The entry of a run's vars that holds those that a saga keeps apart. They keep their names, for `sensitive` to find. */
export function holderOf(saga: string): string {
  return `saga:${saga}`;
}

function keptApart({ steps }: Declaring): [name: string, saga: string][] {
  return steps.flatMap((step) => (step.kind === 'child' ? Object.entries(step.varOwners ?? {}) : []));
}

function heldValue(vars: JsonObject, saga: string, name: string): Json {
  return (vars[holderOf(saga)] as JsonObject)[name] as Json;
}

function without(vars: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(vars).filter(([name]) => !names.includes(name)));
}

/** The vars that a run opens with. A plain name overrides it in every file, and a full name wins over that. */
export function openingVars(manifest: Declaring, overrides: JsonObject = {}): JsonObject {
  const apart = keptApart(manifest);
  const used = apart.flatMap(([name, saga]) => [name, fullName(saga, name)]);
  const vars = { ...manifest.vars, ...without(overrides, used) };
  for (const [name, saga] of apart) {
    const value = [own(overrides, fullName(saga, name)), own(overrides, name)].find((each) => each !== undefined);
    if (value !== undefined) vars[holderOf(saga)] = { ...(vars[holderOf(saga)] as JsonObject), [name]: value };
  }
  return vars;
}

/** A run's vars as `$vars` shows them in the file of a step. */
export function varsAt(manifest: Declaring, { child }: Pick<Step, 'child'>, vars: JsonObject): JsonObject {
  const holders = keptApart(manifest).map(([, saga]) => holderOf(saga));
  const owners = child === undefined ? undefined : stepOf<ChildStep>(manifest, child).varOwners;
  const held = Object.entries(owners ?? {}).map(([name, saga]) => [name, heldValue(vars, saga, name)]);
  return { ...without(vars, holders), ...Object.fromEntries(held) };
}

/** The `$vars` that an action's target may be given: one for each use of a file that calls it. */
export function varsOfAction(manifest: Manifest, action: string, overrides?: JsonObject): JsonObject[] {
  const callers = manifest.steps.filter((step) => callsOf(step).some((call) => call.action === action));
  const children = new Set(callers.map(({ child }) => child));
  if (children.size === 0 || manifest.rollback.verify.some((call) => call.action === action)) children.add(undefined);
  const vars = openingVars(manifest, overrides);
  return [...children].map((child) => varsAt(manifest, { child }, vars));
}

/** Every name that may be overridden, with its default. */
export function overridableVars(manifest: Declaring): JsonObject {
  const apart = keptApart(manifest).flatMap(([name, saga]) =>
    [name, fullName(saga, name)].map((each) => [each, heldValue(manifest.vars, saga, name)]),
  );
  return { ...varsAt(manifest, {}, manifest.vars), ...Object.fromEntries(apart) };
}
