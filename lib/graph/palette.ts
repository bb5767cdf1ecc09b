export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'undo' | 'muted';

export type Colour = Tone | `${Tone}-soft` | 'page' | 'surface' | 'text' | 'line' | 'edge';

export type Palette = (colour: Colour) => string;

const LIGHT: Record<Colour, string> = {
  page: '#f7f8fa',
  surface: '#ffffff',
  text: '#171c26',
  line: '#d5d9e1',
  edge: '#8a93a3',
  good: '#13733f',
  'good-soft': '#e3f5ea',
  bad: '#b9252b',
  'bad-soft': '#fdeaea',
  warn: '#8a5500',
  'warn-soft': '#fdf1d6',
  info: '#1d5bd0',
  'info-soft': '#e6eefd',
  undo: '#6440c2',
  'undo-soft': '#f0ebfd',
  muted: '#5b6474',
  'muted-soft': '#eef0f4',
};

export const fixedColours: Palette = (colour) => LIGHT[colour];

/** For a page that defines the variables itself, and so can change theme. */
export const cssVariables: Palette = (colour) => `var(--${colour})`;
