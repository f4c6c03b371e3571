import { isObject, refusalFor, type Client } from '../../../client/index.js';
import { ModelRequests } from '../../../client/model-requests.js';
import { checkedContent, exitCodeIn, textOf, type Block } from './content.js';
import { FailedCalls, hasFailed, type Part } from './failed-calls.js';
import { commandOf, OpenCalls } from './open-calls.js';

type Fields = Record<string, unknown>;

export interface ContextV1 {
  directory: string;
  /** `/` outside a repository. */
  worktree: string;
}

export interface ToolInput {
  tool: string;
  sessionID: string;
  callID: string;
  args?: unknown;
}

/** An MCP tool gives `content`, and the others give `output`. */
export interface ToolOutput {
  title?: unknown;
  output?: string;
  metadata?: unknown;
  attachments?: unknown;
  content?: Block[];
  structuredContent?: unknown;
}

/** The host's also holds the provider's key, so only these fields are ever read. */
export interface ChatInput {
  sessionID: string;
  model: { id: string; providerID: string; capabilities?: { reasoning?: boolean } };
}

/** The hooks of OpenCode 1.x, which change `output` in place and refuse by throwing. */
export function hooksForV1(client: Client, { directory, worktree }: ContextV1, stateDirectory: string) {
  const workspace = worktree === '/' ? directory : worktree;
  const calls = new OpenCalls();
  const failures = new FailedCalls(client, calls, stateDirectory);
  const requests = new ModelRequests(client);
  const callOf = ({ tool, sessionID, callID }: ToolInput, args: unknown) => ({
    tool,
    args,
    taskId: sessionID,
    callId: callID,
    workspace,
    cwd: directory,
  });
  const chatOf = ({ sessionID, model }: ChatInput) => ({
    taskId: sessionID,
    workspace,
    modelAlias: `${model.providerID}/${model.id}`,
  });

  return {
    async 'tool.execute.before'(input: ToolInput, output: { args: unknown }) {
      const call = callOf(input, output.args);
      const { effect, message, args } = await client.before(call);
      if (effect !== 'pass') throw new Error(message);
      if (args !== undefined) replaceInPlace(output.args, args);
      calls.open(call);
    },

    async 'shell.env'(
      { cwd, sessionID, callID }: Partial<ToolInput> & { cwd: string },
      output: { env: Fields },
    ) {
      // With no session, this is a terminal that the user opened.
      if (!sessionID) return;
      const command = commandOf(calls.withId(sessionID, callID).at(-1)) ?? '';
      const input = { taskId: sessionID, workspace, shell: process.env.SHELL ?? 'sh', command };
      const inherited = { ...process.env, ...output.env } as NodeJS.ProcessEnv;
      const changes = await client.environmentChanges(input, inherited, { cwd }).catch((failure: unknown) => {
        throw new Error(refusalFor(failure));
      });
      // `env` is laid over the host's own, where only `undefined` removes a variable.
      for (const [name, value] of Object.entries(changes)) output.env[name] = value ?? undefined;
    },

    async 'tool.execute.after'(input: ToolInput, output: ToolOutput | undefined) {
      // A subtask that failed has no output, and is reported as any other failure is.
      if (!output) return;
      const call = callOf(input, input.args);
      // The host stores these, and `metadata` repeats the output.
      const { title, metadata, structuredContent, content } = output;
      const checked = await client.after(call, {
        result: output.output ?? textOf(content),
        resultObject: { title, metadata, structuredContent },
        exitCode: exitCodeIn(metadata),
        durationMs: calls.close(call)?.durationMs,
      });
      if (!checked.changed) return;
      Object.assign(output, { title: '', metadata: {}, structuredContent: undefined }, checked.resultObject);
      if (content) output.content = checkedContent(content, checked);
      if (!content || output.output !== undefined) output.output = checked.result;
      if (checked.withheld) output.attachments = undefined;
    },

    async event({ event }: { event: { type: string; properties?: { part?: Part } } }) {
      const part = event.properties?.part;
      if (event.type === 'message.part.updated' && hasFailed(part)) await failures.replacementFor(part);
    },

    async 'experimental.chat.messages.transform'(_input: unknown, output: { messages: { parts: Part[] }[] }) {
      for (const part of output.messages.flatMap(({ parts }) => parts).filter(hasFailed))
        part.state.error = (await failures.replacementFor(part)) ?? part.state.error;
    },

    'chat.headers': (input: ChatInput, output: { headers: Record<string, string> }) =>
      requests.shapeHeaders(chatOf(input), output.headers),

    async 'chat.params'(input: ChatInput, output: { maxOutputTokens?: number; options: Fields }) {
      const effort = output.options.reasoningEffort;
      const changes = await requests.paramChanges(chatOf(input), output.maxOutputTokens, effort);
      if (changes.maxCompletionTokens) output.maxOutputTokens = changes.maxCompletionTokens;
      // Providers reject an effort for a model that does not reason.
      if (changes.reasoningEffort !== undefined && (effort || input.model.capabilities?.reasoning))
        output.options.reasoningEffort = changes.reasoningEffort || undefined;
    },

    async 'tool.definition'(
      { toolID }: { toolID: string },
      output: { description: string; jsonSchema?: Fields },
    ) {
      // Only a plugin's tool comes with a JSON Schema.
      const { description, jsonSchema } = output;
      const changes = await requests.definitionChanges(
        {
          tool: toolID,
          workspace,
          pluginId: jsonSchema && toolID !== 'task' ? 'opencode-plugin' : undefined,
        },
        { description, parameters: jsonSchema ?? { type: 'object' } },
      );
      if (changes.description) output.description = changes.description;
      if (changes.parameters && jsonSchema) output.jsonSchema = changes.parameters;
    },
  };
}

/** The host runs the object that it gave us, and ignores another one put in its place. */
function replaceInPlace(target: unknown, replacement: unknown): void {
  if (!isObject(target) || !isObject(replacement))
    throw new Error(refusalFor('a plugin changed its arguments to something that OpenCode cannot run.'));
  for (const name of Object.keys(target)) delete target[name];
  Object.assign(target, replacement);
}
