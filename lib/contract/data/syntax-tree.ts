/** A node of the tree that JSONata's `ast()` gives, as far as it is read here. */
export interface SyntaxNode {
  type?: string;
  value?: unknown;
  position?: number;
  steps?: SyntaxNode[];
  expressions?: SyntaxNode[];
  arguments?: SyntaxNode[];
  procedure?: SyntaxNode;
  lhs?: SyntaxNode;
  rhs?: SyntaxNode;
  stages?: unknown;
  predicate?: unknown;
  group?: unknown;
  focus?: string;
  index?: unknown;
}

/** A node, and where in the tree it stands. */
export interface Placed {
  readonly node: SyntaxNode;
  readonly parent?: Placed;
  /** The parent's field that holds it, and its place there if that is a list. */
  readonly field?: string;
  readonly at: number;
}

/** Links that lead back up the tree, or across it. */
const BACK_LINKS = new Set(['ancestor', 'slot', 'seekingParent', 'nextFunction']);

/** Every node, each ahead of those within it. */
export function placedNodes(tree: object): Placed[] {
  const found: Placed[] = [];
  const visit = (placed: Placed): void => {
    found.push(placed);
    for (const [field, part] of Object.entries(placed.node)) {
      const inners = BACK_LINKS.has(field) ? [] : [part].flat(3).filter((each) => each && typeof each === 'object');
      for (const [at, node] of inners.entries()) visit({ node, parent: placed, field, at });
    }
  };
  visit({ node: tree, at: 0 });
  return found;
}

export function nodesIn(tree: object): SyntaxNode[] {
  return [...new Set(placedNodes(tree).map(({ node }) => node))];
}
