import { slashedPath } from '../bundle/paths';
import { canonicalJson } from '../contract/data/json';
import type { Action, Call, Effect, Find, Target, Template } from '../contract/manifest/manifest';
import {
  actionSpec,
  type Effectful,
  findSpecOf,
  handlerOf,
  ignoresKeys,
  isBare,
  longForm,
  targetKindOf,
} from '../spec/calls';
import { commandWords } from '../spec/command-words';
import { callbackOf, retryOf, timeoutMsOf } from '../spec/defaults';
import { durationMs } from '../spec/duration';
import { modulePath } from '../spec/modules';
import type { ActionSpec, CallSpec } from '../spec/schema';
import type { SagaFile } from '../spec/tree';

export type ToTemplate = (value: CallSpec['with']) => Template | undefined;

/** One function for each handlers module. */
export interface Sharing {
  /** The actions that keep a function of their own. */
  readonly except: readonly string[];
}

/** Collects the actions of a saga and of those that it includes, as their calls are lowered. */
export class ActionTable {
  private readonly byName = new Map<string, Action>();

  constructor(private readonly root: SagaFile) {}

  /** With `sharing`, the handlers of a module get the longest of their timeouts, since a lease must outlast its function. */
  actions(sharing?: Sharing): Action[] {
    const all = [...this.byName.values()];
    const moduleOf = ({ name, target }: Action): string | undefined =>
      sharing && target.kind === 'handler' && !sharing.except.includes(name) ? target.module : undefined;
    return all.map((action) => {
      if (moduleOf(action) === undefined) return action;
      const together = all.filter((other) => moduleOf(other) === moduleOf(action));
      return { ...action, timeoutMs: Math.max(...together.map(({ timeoutMs }) => timeoutMs)), sharesFunction: true };
    });
  }

  retire(file: SagaFile, name: string): void {
    const retired = this.call(file, name, {}, () => undefined);
    this.byName.set(retired.action, { ...(this.byName.get(retired.action) as Action), retired });
  }

  call(
    file: SagaFile,
    name: string,
    spec: CallSpec & Pick<ActionSpec, 'rejects' | 'busy'>,
    template: ToTemplate,
  ): Call {
    const action = actionSpec(file, name);
    const { defaults } = file.spec;
    const timeoutMs = timeoutMsOf(file, name, spec);
    const busy = [defaults, action, spec].flatMap((each) => each?.busy ?? []);
    return {
      action: this.register(file, name, timeoutMs),
      with: template(spec.with),
      timeoutMs,
      retry: retryOf(file, name, spec),
      rejects: [...(action.rejects ?? []), ...(spec.rejects ?? [])],
      tolerates: spec.tolerates ?? [],
      busy: busy.length > 0 ? busy : undefined,
      inputSchema: this.enforced(file, name).input,
    };
  }

  /** An action's schemas, if its own file or the saga that is deployed is strict. */
  enforced(file: SagaFile, name: string): Pick<ActionSpec, 'input' | 'output'> {
    return file.spec.strict || this.root.spec.strict ? actionSpec(file, name) : {};
  }

  find(file: SagaFile, spec: Effectful['spec'], template: ToTemplate): Find | undefined {
    const find = findSpecOf(spec);
    return find && { ...this.call(file, find.do, find, template), output: template(find.output) };
  }

  effect(file: SagaFile, spec: Effectful['spec'], template: ToTemplate): Effect {
    if (spec.readOnly) return { kind: 'read-only' };
    const second = longForm(spec.undo ?? spec.mitigate ?? {});
    const callTo = (name: string): Call => ({
      ...this.call(file, name, second, template),
      idempotent: second.idempotent ?? (ignoresKeys(actionSpec(file, name)) ? false : undefined),
    });
    const call = second.do === undefined ? undefined : callTo(second.do);
    if (spec.irreversible) return { kind: 'irreversible', reason: spec.irreversible, mitigate: call };
    if (!second.choose) return call ? { kind: 'undo', undo: call } : { kind: 'unstated' };
    const names = [...new Set(second.choose)];
    const options = names.map(callTo);
    return { kind: 'choose', options, default: options[names.indexOf(second.default ?? '')]?.action };
  }

  /** An included saga's action keeps its name, unless another action has it. */
  private register(file: SagaFile, name: string, timeoutMs: number): string {
    const { description, input, blastRadius, iamActions } = actionSpec(file, name);
    const callback = callbackOf(actionSpec(file, name));
    const own = { description, input, blastRadius, iamActions, target: this.target(file, name), callback };
    const identity = (action: Partial<Action>): string =>
      canonicalJson([action.target, action.input, action.callback, action.iamActions]);
    const isFree = (candidate: string): boolean => identity(this.byName.get(candidate) ?? own) === identity(own);
    let unique = name;
    for (let count = 1; !isFree(unique); count++) unique = `${file.spec.saga}${count > 1 ? count : ''}-${name}`;
    const longest = Math.max(timeoutMs, this.byName.get(unique)?.timeoutMs ?? 0);
    this.byName.set(unique, { name: unique, ...own, timeoutMs: longest });
    return unique;
  }

  private target(file: SagaFile, name: string): Target {
    const action = actionSpec(file, name);
    const kind = targetKindOf(action);
    const payload = isBare(action) ? 'bare' : undefined;
    switch (kind) {
      case 'handler': {
        const handler = handlerOf(file, name) as { module: string; export: string };
        const module = slashedPath(this.root.directory, modulePath(file.directory, handler.module));
        return { kind, module, export: handler.export };
      }
      case 'lambda':
        return { kind, function: action.lambda as string, payload };
      case 'stateMachine':
        return { kind, machine: action.stateMachine as string, payload };
      case 'queue':
        return { kind, queue: action.queue as string, heartbeatMs: durationMs(action.heartbeat) };
      case 'http': {
        const http = action.http as NonNullable<typeof action.http>;
        return { kind, ...http, method: http.method?.toUpperCase() ?? 'POST', headers: http.headers ?? {} };
      }
      case 'mcp': {
        const { command, ...mcp } = action.mcp as NonNullable<typeof action.mcp>;
        if (command === undefined) return { kind, ...mcp };
        const folder = slashedPath(this.root.directory, file.directory) || undefined;
        return { kind, ...mcp, command: commandWords(command), folder };
      }
      case 'aws': {
        const [service = '', operation = ''] = (action.aws as string).split(':');
        return { kind, service, operation, resources: action.resources ?? [] };
      }
    }
  }
}
