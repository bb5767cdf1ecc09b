import { expressionIn } from '../data/expression';
import { nodesIn, type SyntaxNode } from '../data/syntax-tree';

/** A stretch of an `http` target's URL. */
export interface UrlPiece {
  /** Text, or an expression in its braces. */
  readonly written: string;
  /** `author`: it reads no more than `$vars`, and stands as it is. `data` is escaped, and `escaped` already has been. */
  readonly from: 'author' | 'data' | 'escaped';
}

/** `{field}` or `{field.inner}`, filled from the call's input. */
export const PLACE = /\{([A-Za-z_][\w-]*(?:\.[\w-]+)*)\}/g;

/** What a target's settings can read that differs from run to run. */
export const DATA_VARIABLES: readonly string[] = ['input', 'run', 'key', 'correlationId', 'callback'];

function readsData(tree: SyntaxNode): boolean {
  return nodesIn(tree).some(({ type, value }) => type === 'variable' && DATA_VARIABLES.includes(value as string));
}

function piecesOf(node: SyntaxNode, source: string): UrlPiece[] {
  if (node.type === 'binary' && node.value === '&') {
    // An operator's position is just past it, and the left side's own positions still hold for the shorter source.
    const at = node.position as number;
    return [
      ...piecesOf(node.lhs as SyntaxNode, source.slice(0, at - 1)),
      pieceOf(node.rhs as SyntaxNode, source.slice(at)),
    ];
  }
  return [pieceOf(node, source)];
}

function pieceOf(node: SyntaxNode, source: string): UrlPiece {
  const isEscaped = node.type === 'function' && node.procedure?.value === 'encodeUrlComponent';
  return { written: `{%${source}%}`, from: readsData(node) ? (isEscaped ? 'escaped' : 'data') : 'author' };
}

/** Splits a URL where its expression joins with `&`, so that what comes from a run's data can be told from the rest. */
export function urlPieces(url: string, parse: (source: string) => object): UrlPiece[] {
  const source = expressionIn(url);
  return source === undefined ? [{ written: url, from: 'author' }] : piecesOf(parse(source), source);
}

/** Whether text settles the scheme and the host, whatever is put after it. */
export function fixesHost(text: string): boolean {
  return /^https?:\/\/[^/?#\\\s]+[/?]/i.test(text);
}

export const HOST_FIX = 'Write the host and the "/" after it in the saga, or take them from $vars.';
