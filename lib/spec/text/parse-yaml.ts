import { Composer, type CST, Document, isScalar, Lexer, type LineCounter, Parser, YAMLParseError } from 'yaml';
import { MAX_DEPTH } from '../../contract/limits';

/** Whatever a %YAML line or a tag asks for, a value is JSON, and a key is the text that was typed. */
const OPTIONS = { schema: 'core', resolveKnownTags: false, stringKeys: true, uniqueKeys: false } as const;
/** The exact limit is kept when the value is read. This one stops the parser before it runs out of stack. */
const MAX_OPEN_NODES = 2 * MAX_DEPTH;

function tooDeepAt(offset: number): Document {
  const document = new Document();
  document.errors.push(new YAMLParseError([offset, offset + 1], 'RESOURCE_EXHAUSTION', ''));
  return document;
}

function isEmpty({ contents, errors }: Document): boolean {
  return errors.length === 0 && (contents === null || (isScalar(contents) && contents.source === ''));
}

/** A text's one document. What is wrong with it is in its `errors`, and is never thrown. */
export function parseYaml(text: string, lines?: LineCounter): Document {
  const parser = new Parser(lines?.addNewLine);
  const tokens: CST.Token[] = [];
  lines?.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_OPEN_NODES) return tooDeepAt(parser.offset);
  }
  tokens.push(...parser.end());
  let first: Document | undefined;
  for (const document of new Composer(OPTIONS).compose(tokens, true, text.length)) {
    first ??= document;
    if (document === first || isEmpty(document)) continue;
    first.errors.push(new YAMLParseError([document.range[0], document.range[1]], 'MULTIPLE_DOCS', ''));
    break;
  }
  return first as Document;
}
