import type { YAMLError } from 'yaml';
import { MAX_DEPTH } from './limits';

const QUOTE_IT = 'Check the indentation, and quote text that holds ":" or "#".';

/** The cause and the fix of what the YAML parser refused. */
export function explainYamlError({ code, message }: YAMLError): string {
  switch (code) {
    case 'MULTIPLE_DOCS':
      return 'A file holds one saga. Remove the second "---".';
    case 'RESOURCE_EXHAUSTION':
      return `This nests more than ${MAX_DEPTH} levels deep. Flatten it.`;
    case 'TAB_AS_INDENT':
      return 'YAML does not allow tabs as indentation. Indent with spaces.';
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

/** Spaces that come with text pasted from a page or a chat, and that YAML takes for part of a key. */
export const FALSE_INDENT = /^ *(?:- *)?([\u00a0\u2000-\u200b\u202f\u3000])/dm;
