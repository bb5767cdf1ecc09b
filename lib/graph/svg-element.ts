import { oneLine } from './text';

/** A drawing as plain data, so that a page can show it without parsing markup. */
export interface SvgElement {
  readonly tag: string;
  readonly attributes: Readonly<Record<string, string | number | undefined>>;
  readonly children: readonly (SvgElement | string)[];
}

export function element(
  tag: string,
  attributes: SvgElement['attributes'],
  ...children: (SvgElement | string | undefined | false)[]
): SvgElement {
  return { tag, attributes, children: children.filter((child) => child !== undefined && child !== false) };
}

function escaped(text: string): string {
  return oneLine(text).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function markupOf(node: SvgElement | string): string {
  if (typeof node === 'string') return escaped(node);
  const attributes = Object.entries(node.attributes)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escaped(String(value))}"`))
    .join('');
  const content = node.children.map(markupOf).join('');
  return content ? `<${node.tag}${attributes}>${content}</${node.tag}>` : `<${node.tag}${attributes}/>`;
}
