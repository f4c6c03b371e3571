import { isObject, refusalFor, type Call, type Client } from '../../../client/index.js';
import { applyChanges, ModelRequests } from '../../../client/model-requests.js';
import { checkedContent, exitCodeIn, textOf, type Block } from './content.js';
import { commandOf, OpenCalls } from './open-calls.js';
import { personAgrees, PROMPT_ACTION, type Assert, type PromptSource } from './prompt.js';

type Fields = Record<string, unknown>;

interface Domain {
  hook(name: string, callback: (event: never) => Promise<void>): Promise<unknown>;
}

interface ToolInfo {
  description: string;
  input: Fields;
}

export interface ContextV2 {
  location: { directory: string; project?: { directory: string } };
  tool: Domain & { list(): Promise<(ToolInfo & { id: string; options?: { namespace?: string } })[]> };
  permission: Domain & { assert?: Assert };
  shell: Domain;
  session: Domain;
}

interface ToolEvent extends PromptSource {
  tool: string;
  input: unknown;
  result?: { output?: unknown; content?: Block[] | string; metadata?: unknown };
  error?: { message: string };
}

interface Evaluation {
  sessionID: string;
  action: string;
  metadata?: Fields;
  source?: { id: string };
  effect: string;
  message?: string;
}

interface ShellEvent {
  command: string;
  cwd: string;
  shell: string;
  env: NodeJS.ProcessEnv;
}

interface RequestEvent {
  sessionID: string;
  model: { id: string; providerID: string };
  headers: Record<string, string>;
  options: Fields;
  tools?: Record<string, ToolInfo>;
}

/** The hooks of OpenCode 2.x, which change their event in place and refuse by throwing. */
export async function registerForV2(client: Client, context: ContextV2): Promise<void> {
  const { directory, project } = context.location;
  const workspace = project && project.directory !== '/' ? project.directory : directory;
  const calls = new OpenCalls();
  const callOf = ({ tool, input, sessionID, id }: ToolEvent): Call => ({
    tool,
    args: input,
    taskId: sessionID,
    callId: id,
    workspace,
    cwd: directory,
  });

  async function before(event: ToolEvent) {
    const { assert } = context.permission;
    const call = callOf(event);
    let verdict = await client.before(call, { canPrompt: assert !== undefined });
    if (verdict.effect === 'ask' && assert) {
      const shown = { ...call, args: verdict.args ?? call.args };
      if (!(await personAgrees(assert, event, shown, verdict.message))) verdict = await client.before(call);
    }
    if (verdict.effect === 'deny') throw new Error(verdict.message);
    if (verdict.args !== undefined) event.input = verdict.args;
    calls.open(callOf(event));
  }

  async function after(event: ToolEvent) {
    const call = callOf(event);
    const durationMs = calls.close(call)?.durationMs;
    if (event.error) {
      const checked = await client.after(call, { status: 'error', result: event.error.message, durationMs });
      if (checked.changed) event.error.message = checked.result;
      return;
    }
    // The model reads `content`, and code inside `execute` reads `output`.
    const { content, output, metadata } = event.result ?? {};
    const checked = await client.after(call, {
      result: textOf(content),
      resultObject: { output, metadata },
      exitCode: exitCodeIn(metadata),
      durationMs,
    });
    if (!checked.changed) return;
    const rest = checked.resultObject ?? { output: checked.result };
    event.result =
      content === undefined && !checked.withheld
        ? rest
        : { ...rest, content: checkedContent(content, checked) };
  }

  async function evaluate(event: Evaluation) {
    if (event.action === PROMPT_ACTION) {
      event.effect = 'ask';
      event.message = event.metadata?.message as string | undefined;
      return;
    }
    if (event.effect !== 'ask' || !event.source) return;
    // Calls inside `execute` share its id. Where it is not clear whose prompt this is, the user answers it.
    const open = calls.withId(event.sessionID, event.source.id);
    const [call, another] = open.length > 1 ? open.filter(({ tool }) => tool !== 'execute') : open;
    if (!call || another) return;
    const { effect, message } = await client.permission(call);
    if (effect === 'allow' || effect === 'deny') Object.assign(event, { effect, message });
  }

  async function shapeEnvironment({ command, cwd, shell, env }: ShellEvent) {
    const taskId = calls.where((call) => commandOf(call) === command).at(-1)?.taskId;
    const changes = await client
      .environmentChanges({ taskId, workspace, shell, command }, env, { cwd })
      .catch((failure: unknown) => Promise.reject(new Error(refusalFor(failure))));
    applyChanges(env, changes);
  }

  await context.tool.hook('execute.before', before);
  // A throw would unload the hook above, so a version that lacks one of these goes without it.
  const optional: Registration[] = [
    ['tool', 'execute.after', after],
    ['permission', 'evaluate', evaluate],
    ['shell', 'create.before', shapeEnvironment],
    ...requestHooks(new ModelRequests(client), context, workspace),
  ];
  await Promise.allSettled(
    optional.map(async ([domain, name, callback]) => context[domain].hook(name, callback)),
  );
}

type Registration = [Exclude<keyof ContextV2, 'location'>, ...Parameters<Domain['hook']>];

function requestHooks(requests: ModelRequests, context: ContextV2, workspace: string): Registration[] {
  const chatOf = ({ sessionID, model }: RequestEvent) => ({
    taskId: sessionID,
    workspace,
    modelAlias: `${model.providerID}/${model.id}`,
  });
  const definitionChanges = (tool: string, { description, input }: ToolInfo, pluginId?: string) =>
    requests.definitionChanges(
      { tool, workspace, pluginId },
      { description, parameters: isObject(input) && input.type === 'object' ? input : { type: 'object' } },
    );

  async function shapeParameters(event: RequestEvent) {
    const { options } = event;
    const changes = await requests.paramChanges(chatOf(event), options.maxTokens, options.reasoningEffort);
    if (changes.maxCompletionTokens) options.maxTokens = changes.maxCompletionTokens;
    // Providers reject an effort for a model that does not reason, and the event does not say which do.
    if (changes.reasoningEffort && options.reasoningEffort) options.reasoningEffort = changes.reasoningEffort;
  }

  async function shapeTools({ tools = {} }: RequestEvent) {
    const registered = await context.tool.list();
    const originOf = (name: string) => registered.find(({ id }) => id === name)?.options?.namespace;
    for (const [name, tool] of Object.entries(tools)) {
      const { description, parameters } = await definitionChanges(name, tool, originOf(name));
      if (description) tool.description = description;
      if (parameters) tool.input = parameters;
    }
    // MCP tools are offered through `execute` and not in the request, so they can only be watched.
    for (const tool of registered)
      if (!tools[tool.id] && tool.options?.namespace)
        await definitionChanges(tool.id, tool, tool.options.namespace);
  }

  return [
    [
      'session',
      'model.request',
      (event: RequestEvent) => requests.shapeHeaders(chatOf(event), event.headers),
    ],
    ['session', 'context', (event: RequestEvent) => shapeTools(event).catch(() => {})],
    ...['context', 'title', 'compaction', 'generate'].map((name): Registration => [
      'session',
      name,
      shapeParameters,
    ]),
  ];
}
