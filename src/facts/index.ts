import { unescape } from 'node:querystring';
import type { Action } from '../hooks/action.js';
import { Analysis, LimitReached } from './analysis.js';
import { deliver, flowOf, literal, NOTHING, type Flow } from './flow.js';
import { mcpEquivalents } from './mcp.js';
import type { Place } from './place.js';
import { searchedFiles } from './programs/readers.js';
import type { ActionFacts } from './schema.js';
import { Shell } from './shell/shell.js';

export { findWorkspace, type Place } from './place.js';
export type { ActionFacts } from './schema.js';

/** What a call would do, in terms that are the same for every host. Nothing is run, and no input makes it throw. */
export function describeAction(action: Action, place: Place): ActionFacts {
  const analysis = new Analysis(place);
  try {
    deliver(describe(action, analysis), 'output');
  } catch (error) {
    // A RangeError is the stack or a string reaching the engine's own limit.
    if (!(error instanceof LimitReached || error instanceof RangeError)) throw error;
    analysis.unknown('limit', error.message);
  }
  const { unseen } = analysis.links;
  if (unseen) analysis.unknown('unseen', `${unseen} is out of the gateway's sight.`);
  if (analysis.assigned.size > 0) analysis.facts.variables = [...analysis.assigned];
  return analysis.facts;
}

/** Notes the facts of an action, and gives what the agent would get back. */
function describe(action: Action, analysis: Analysis): Flow {
  const scope = analysis.topScope();
  switch (action.tool) {
    case 'shell':
      if (action.cwd) scope.cwd = analysis.pathOf(action.cwd, scope);
      if (action.shellType !== 'powershell')
        return new Shell(analysis).script(action.command, scope, NOTHING);
      analysis.unknown('shell', 'Commands for PowerShell are not understood.');
      break;
    case 'code':
      // Like an interactive interpreter, a tool that runs code shows its result without being told to print it.
      return new Shell(analysis).run(
        [action.language === 'python' ? 'python' : 'node', '-i'],
        scope,
        literal(action.code),
      );
    case 'read':
      return flowOf(action.paths.map((path) => analysis.read(path, scope)));
    case 'search': {
      const paths = searchedFiles(
        action.paths.length > 0 ? action.paths : ['.'],
        action.include ? [action.include] : [],
      );
      return flowOf(paths.map((path) => analysis.read(path, scope, true)));
    }
    case 'write':
      for (const path of action.paths) analysis.write(path, scope);
      break;
    case 'delete':
      for (const path of action.paths) analysis.remove(path, scope, { recursive: true });
      break;
    case 'patch':
      analysis.patch(action.patch, scope);
      break;
    case 'fetch':
      return flowOf(
        action.urls.map((url) =>
          /^file:/i.test(url)
            ? analysis.read(unescape(URL.parse(url)?.pathname ?? ''), scope)
            : analysis.connect(url, 'https'),
        ),
      );
    case 'mcp': {
      const equivalents = mcpEquivalents(action.name, action.args);
      if (equivalents.length === 0) analysis.unknown('tool', `${action.server}: ${action.name}`);
      return flowOf(equivalents.map((each) => describe(each, analysis)));
    }
    case 'other':
      analysis.unknown('tool', action.name);
      break;
    case 'unreadable':
      analysis.unknown('unreadable', `${action.name}: ${action.problem}`);
      break;
    case 'list':
    case 'skill':
  }
  return NOTHING;
}
