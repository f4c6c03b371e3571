const COMMENT_OR_STRING = /--[^\n]*|\/\*[^]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|`[^`]*`?/g;
const DROPS = /^drop (?:temporary |foreign |materialized )?(\w+)/;
const FILTERS = /\b(where(?! (true|1 ?= ?1|1)$)|limit)\b/;

function kindOf(statement: string): string | undefined {
  const dropped = DROPS.exec(statement)?.[1];
  if (dropped) return `drop ${dropped}`;
  const verb = /^[a-z]+/.exec(statement)?.[0];
  if (
    verb === 'alter' &&
    /\bdrop (?!constraint|default|not null|index|key|foreign|primary|check|identity)/.test(statement)
  )
    return 'drop column';
  if (verb === 'delete' || verb === 'update') return FILTERS.test(statement) ? verb : `${verb} all`;
  return verb;
}

/** The kinds of statement in SQL text, such as `select`, `drop table` or `delete all`. Strings and comments do not count. */
export function sqlStatements(sql: string): string[] {
  const code = sql.replace(COMMENT_OR_STRING, (token) => (/^[-/]/.test(token) ? ' ' : ' x ')).toLowerCase();
  // The body of a function that is being defined does not run.
  const running = code
    .split('$$')
    .filter((_, at, parts) => at % 2 === 0 || !/\bas\s$/.test(parts[at - 1]?.slice(-4) ?? ''))
    .join(';');
  // A client's own commands, such as `\c app` or `.mode csv`, end with their line.
  const statements = running
    .replace(/^[ \t]*[\\.][a-z].*$|^go$/gm, ';')
    .split(/;|\bbegin\b|(?<=[()]\s?|analyze\s)(?=delete\s+from\b)/);
  return [...new Set(statements.flatMap((each) => kindOf(each.replace(/\s+/g, ' ').trim()) ?? []))];
}

/** The same for the MongoDB shell. */
export function mongoStatements(script: string): string[] {
  const code = script.replace(/'[^']*'?|"[^"]*"?/g, 'x').replace(/\s+/g, '');
  const kinds = {
    'drop database': /\.dropDatabase\(/,
    'drop table': /\.drop\(/,
    'delete all': /\.(deleteMany|remove)\((\{\})?[,)]/,
    'update all': /\.updateMany\(\{\},/,
  };
  return Object.entries(kinds).flatMap(([kind, pattern]) => (pattern.test(code) ? [kind] : []));
}
