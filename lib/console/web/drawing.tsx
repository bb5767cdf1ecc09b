import { h, type JSX } from 'preact';
import type { SvgElement } from '../../graph';

/** Below this its text cannot be read, so it scrolls instead. */
const LEAST_SCALE = 0.72;

const NARROW_WIDTH = 480;

/** The classes of the columns that hold a drawing and what is said about it. */
export function columnsFor(drawing: SvgElement): string {
  return Number(drawing.attributes.width) > NARROW_WIDTH ? 'columns wide' : 'columns';
}

interface Props {
  readonly drawing: SvgElement;
  readonly selected?: string;
  /** With it, the steps that have run are buttons. */
  onSelect?(step: string | undefined): void;
}

export function Drawing({ drawing, selected, onSelect }: Props): JSX.Element {
  function behaviourOf({ tag, attributes }: SvgElement): object {
    if (tag === 'svg')
      return { role: onSelect ? 'group' : 'img', style: { minWidth: `${Number(attributes.width) * LEAST_SCALE}px` } };
    const step = attributes['data-step'] as string;
    if (!onSelect || !attributes['data-status']) return {};
    const toggle = (): void => onSelect(step === selected ? undefined : step);
    return {
      role: 'button',
      tabindex: 0,
      'aria-label': `${step}: ${attributes['data-status']}`,
      'aria-pressed': step === selected,
      onClick: toggle,
      onKeyDown: (event: KeyboardEvent) => {
        if (event.key !== 'Enter' && event.key !== ' ') return;
        event.preventDefault();
        toggle();
      },
    };
  }
  const draw = (node: SvgElement | string): JSX.Element | string =>
    typeof node === 'string'
      ? node
      : h(node.tag, { ...node.attributes, ...behaviourOf(node) }, ...node.children.map(draw));
  return <div class="drawing">{draw(drawing)}</div>;
}
