import type { SagaSpec, StepSpec } from './schema';

/** A part of a spec as it is written, where a list may also be one that is `as const`. */
type Written<Part> = Part extends readonly (infer Item)[]
  ? readonly Written<Item>[]
  : Part extends object
    ? { readonly [Key in keyof Part]: Written<Part[Key]> }
    : Part;

/** What `defineSaga` takes. */
export type SagaDefinition = Written<SagaSpec>;

/** A step for `defineSaga`. Write `satisfies StepDefinition` after one that is made elsewhere, to have its keys checked. */
export type StepDefinition = Written<StepSpec>;

/** The keys whose texts are names of actions. */
type CallKey = 'do' | 'undo' | 'find' | 'mitigate' | 'choose' | 'default' | 'verify';
/** The keys that lead to calls. Payloads and schemas are left alone, since they may hold any key. */
type BlockKey = 'steps' | 'parallel' | 'onError' | 'then' | 'fallback' | 'agent' | 'tools' | 'rollback';

/** An included saga's actions are in another file, so with one any name may be right. */
type CalledIn<Part, Key> = Part extends string
  ? Key extends CallKey
    ? Part
    : never
  : Part extends readonly (infer Item)[]
    ? CalledIn<Item, Key>
    : 'saga' extends keyof Part
      ? string
      : { [Inner in keyof Part & (CallKey | BlockKey)]: CalledIn<Part[Inner], Inner> }[keyof Part &
          (CallKey | BlockKey)];

/** The actions that a definition declares or calls; `string` where its type does not tell them all. */
export type ActionsOf<Definition extends SagaDefinition> =
  | CalledIn<Definition['steps'], 'steps'>
  | (Definition extends { readonly rollback?: infer Rollback } ? CalledIn<Rollback, 'rollback'> : never)
  | (Definition extends { readonly actions?: infer Actions } ? keyof NonNullable<Actions> : never);

/** A spec whose type knows the names of its actions. */
export interface DefinedSaga<Action = string> extends SagaSpec {
  /** Only for the compiler. No value has it. */
  readonly '~action'?: Action;
}

/** The names of a spec's actions, if it comes from `defineSaga`, and otherwise `string`. */
export type ActionName<Spec> = Spec extends DefinedSaga<infer Action extends string> ? Action : string;

/**
 * Has the compiler check a saga's keys and the types of their values, and returns the same object.
 * The rules of `saga check` apply later, wherever it is used as a spec.
 */
export function defineSaga<const Definition extends SagaDefinition>(
  // Infers `Definition`, yet checks against `SagaDefinition`: a bare type parameter would take unknown keys too.
  definition: [Definition] extends [never] ? Definition : SagaDefinition,
): DefinedSaga<ActionsOf<Definition>> {
  return definition as SagaSpec;
}
