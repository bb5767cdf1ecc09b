import { canonicalJson, type Json, type JsonObject, own } from '../contract/data/json';
import type { ChildStep, Manifest } from '../contract/manifest/manifest';
import { fullName, holderOf } from '../contract/manifest/vars';
import { ownerIn, ownersOf, type Section } from '../spec/names';
import { filesOf, type SagaFile } from '../spec/tree';

export interface Overrides {
  /** Replaces the spec's groups: by a plain name in every file, or by `saga.group` in one included saga. */
  readonly approvers?: Manifest['approvers'];
  /** The vars that will be overridden. One that is named `saga.var` is kept apart from other files' of its name. */
  readonly varNames?: readonly string[];
}

/**
 * Gives the vars and groups of a saga's files their names in its manifest. A name stays as it is written while it means
 * one thing. Where files mean different things by it, each keeps its own and none has the plain name.
 */
export class Names {
  private readonly files: SagaFile[];
  /** A file's `saga`, with a number where several have the same. */
  private readonly labels = new Map<SagaFile, string>();
  private readonly groups: Manifest['approvers'];
  private readonly apart: Record<Section, Map<string, SagaFile[]>>;

  constructor(
    private readonly root: SagaFile,
    { approvers = {}, varNames = [] }: Overrides,
  ) {
    this.files = filesOf(root);
    for (const file of this.files) {
      const taken = [...this.labels.values()];
      let label = file.spec.saga;
      for (let count = 2; taken.includes(label); count++) label = `${file.spec.saga}${count}`;
      this.labels.set(file, label);
    }
    this.groups = approvers;
    this.apart = {
      vars: this.clashes('vars', varNames),
      approvers: this.clashes('approvers', Object.keys(approvers)),
    };
  }

  get vars(): JsonObject {
    const vars: JsonObject = this.shared('vars', {});
    for (const [name, owners] of this.apart.vars) {
      for (const owner of owners) {
        const holder = holderOf(this.labelOf(owner));
        vars[holder] = { ...(vars[holder] as JsonObject), [name]: this.valueOf('vars', owner, name) };
      }
    }
    return vars;
  }

  get approvers(): Manifest['approvers'] {
    const apart = [...this.apart.approvers].flatMap(([name, owners]) =>
      owners.map((owner) => [this.fullNameOf(owner, name), this.valueOf('approvers', owner, name)]),
    );
    return { ...this.shared('approvers', this.groups), ...Object.fromEntries(apart) };
  }

  /** The manifest's name for a group that the last file of a chain of includes names. */
  group(chain: readonly SagaFile[], name: string): string {
    const owner = this.apart.approvers.has(name) ? ownerIn(chain, 'approvers', name) : undefined;
    return owner ? this.fullNameOf(owner, name) : name;
  }

  varOwners(chain: readonly SagaFile[]): ChildStep['varOwners'] {
    const owners = [...this.apart.vars.keys()].flatMap((name) => {
      const owner = ownerIn(chain, 'vars', name);
      return owner ? [[name, this.labelOf(owner)]] : [];
    });
    return owners.length > 0 ? Object.fromEntries(owners) : undefined;
  }

  private clashes(section: Section, overridden: readonly string[]): Map<string, SagaFile[]> {
    const declared = new Set(this.files.flatMap(({ spec }) => Object.keys(spec[section] ?? {})));
    const clashes = new Map<string, SagaFile[]>();
    for (const name of declared) {
      if (ownerIn([this.root], section, name)) continue;
      const owners = this.files.filter(
        (file) => ownerIn([file], section, name) && ownersOf(this.root, file, section, name).includes(file),
      );
      const values = new Set(owners.map((owner) => canonicalJson(this.valueOf(section, owner, name))));
      const isSingledOut = owners
        .map((owner) => this.fullNameOf(owner, name))
        .some((full) => overridden.includes(full) && !declared.has(full));
      if (values.size > 1 || isSingledOut) clashes.set(name, owners);
    }
    return clashes;
  }

  private shared(section: Section, overrides: object): JsonObject {
    // The root comes last, so that an includer's value wins.
    const merged: JsonObject = Object.assign({}, ...this.files.map(({ spec }) => spec[section]).reverse(), overrides);
    return Object.fromEntries(Object.entries(merged).filter(([name]) => !this.apart[section].has(name)));
  }

  private valueOf(section: Section, owner: SagaFile, name: string): Json {
    const given = own(this.groups, this.fullNameOf(owner, name)) ?? own(this.groups, name);
    return (section === 'approvers' && given ? given : owner.spec[section]?.[name]) as Json;
  }

  private fullNameOf(owner: SagaFile, name: string): string {
    return fullName(this.labelOf(owner), name);
  }

  private labelOf(file: SagaFile): string {
    return this.labels.get(file) as string;
  }
}
