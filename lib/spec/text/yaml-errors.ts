import type { YAMLError } from 'yaml';
import { MAX_DEPTH } from '../../contract/limits';

const NO_TABS = 'YAML does not allow tabs as indentation. Indent with spaces.';
const QUOTE_IT = 'Check the indentation, and quote text that holds ":" or "#".';

/** The cause and the fix of what the YAML parser refused. */
export function explainYamlError({ code, message }: YAMLError): string {
  switch (code) {
    case 'MULTIPLE_DOCS':
      return 'A file holds one saga. Remove the second "---".';
    case 'RESOURCE_EXHAUSTION':
      return `This nests more than ${MAX_DEPTH} levels deep. Flatten it.`;
    case 'TAB_AS_INDENT':
      return NO_TABS;
    case 'NON_STRING_KEY':
      return 'A key must be plain text. An expression is written "{% ... %}", in quotes.';
    case 'TAG_RESOLVE_FAILED':
      return `${message}. A saga has no tags: pass deployment values in "vars", and quote text that starts with "!".`;
    case 'BAD_DQ_ESCAPE':
      return `${message}. Inside double quotes a backslash starts an escape: use single quotes, or "/" in a path.`;
    default:
      return `${message}. ${QUOTE_IT}`;
  }
}

const FALSE_SPACE = '[\\u00a0\\u2000-\\u200b\\u202f\\u3000]';

/** Spaces that come with text pasted from a page or a chat, and that YAML takes for part of a key. */
export const FALSE_INDENT = new RegExp(`^ *(?:- *)?(${FALSE_SPACE})`, 'dm');
export const NOT_A_SPACE = 'This looks like a space, and is another character. Type a plain space.';

/** What pasting leaves in a file. The parser stumbles over it, often lines away and for another reason. */
export const PASTED: readonly (readonly [RegExp, string])[] = [
  [/^(```)/dm, 'This is the fence of a Markdown block, and no part of the saga. Remove the line.'],
  [/^ *(\t)[\t ]*[^\s#]/dm, NO_TABS],
  [FALSE_INDENT, NOT_A_SPACE],
  [new RegExp(`^[ -]*[\\w-]+:(${FALSE_SPACE})`, 'dm'), NOT_A_SPACE],
];
