import type { SyntaxNode } from '../../contract/data/syntax-tree';
import { MAX_BUILT_SIZE } from '../../contract/limits';
import { Allowance } from './allowance';

/** The variables in scope at a node. */
export interface Frame {
  lookup(name: string): unknown;
}

/** Their results were given, or were measured when they were built. */
const BUILDS_NOTHING = new Set(['variable', 'name', 'string', 'number', 'value', 'lambda', 'block', 'condition']);

/** One evaluation of an expression, held to its allowance and to the size of what it builds. */
export class Evaluation extends Allowance {
  private readonly sizes = new WeakMap<object, number>();
  /** By path, how many items its steps have given, all of which JSONata then flattens into one list. */
  private readonly gathered = new Map<SyntaxNode, number>();

  constructor(
    source: string,
    private readonly bindings: object,
    private readonly pathsByStep: ReadonlyMap<SyntaxNode, SyntaxNode>,
  ) {
    super([source, bindings]);
  }

  /** Called after each node. */
  leave(node: SyntaxNode, result: unknown): void {
    this.check();
    if (node.type === 'path') this.gathered.delete(node);
    if (!BUILDS_NOTHING.has(node.type as string)) this.admit(this.sizeOf(result));
    const path = Array.isArray(result) && this.pathsByStep.get(node);
    if (!path) return;
    const items = (this.gathered.get(path) ?? 0) + result.length;
    this.gathered.set(path, items);
    this.admit(items);
  }

  admit(size: number): void {
    if (size > MAX_BUILT_SIZE && size > MAX_BUILT_SIZE + this.sizeOf(this.bindings))
      this.exceed(`It builds a value of more than ${MAX_BUILT_SIZE.toLocaleString('en')} characters and items.`);
  }

  /** As it would be written out, so a part counts each time that it is shared. */
  sizeOf(value: unknown): number {
    if (typeof value === 'string') return value.length + 1;
    if (typeof value !== 'object' || value === null) return 1;
    let size = this.sizes.get(value);
    if (size !== undefined) return size;
    size = 1;
    if (Array.isArray(value)) for (const item of value) size += this.sizeOf(item);
    else if (!isFunction(value))
      for (const [key, part] of Object.entries(value)) size += key.length + this.sizeOf(part);
    this.sizes.set(value, size);
    return size;
  }
}

/** JSONata's own functions are objects, which hold their whole environment. */
export function isFunction(value: object): boolean {
  const { _jsonata_lambda, _jsonata_function, environment, implementation } = value as Record<string, unknown>;
  const isLambda = _jsonata_lambda && typeof (environment as { lookup?: unknown } | undefined)?.lookup === 'function';
  return Boolean(isLambda || (_jsonata_function && typeof implementation === 'function'));
}
