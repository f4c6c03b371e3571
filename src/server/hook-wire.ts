import * as z from 'zod';
import { HOOK_SCHEMAS, type HookOutput, type PluginHookName } from '../hooks/schemas.js';

const jsonSchema = z.looseObject({ type: z.literal('object') }).describe('A JSON Schema.');

/** Two outputs hold values that JSON cannot carry. */
const WIRE_OUTPUTS: Partial<Record<PluginHookName, z.ZodObject>> = {
  'shell.env': z.object({
    env: z.record(z.string(), z.string().nullable()).describe('null removes a variable.'),
  }),
  'tool.definition': HOOK_SCHEMAS['tool.definition'].output.extend({ parameters: jsonSchema }),
};

type Wire = Record<string, unknown>;

export function wireOutputSchema(hook: PluginHookName): z.ZodObject {
  return WIRE_OUTPUTS[hook] ?? HOOK_SCHEMAS[hook].output;
}

/** What a hook's output starts as, where the request does not say. */
export function defaultOutput(hook: PluginHookName, input: Wire, args: unknown): Wire {
  switch (hook) {
    case 'chat.headers':
      return { headers: {} };
    case 'skill.load.before':
    case 'skill.install.before':
      return { operation: 'allow' };
    case 'tool.definition':
      return { description: input.tool, parameters: { type: 'object', properties: {} } };
    case 'tool.validate.before':
    case 'shell.execute.before':
      return { args };
    case 'permission.ask':
      return { decision: 'ask' };
    case 'shell.env':
      return { env: {} };
    case 'tool.execute.after':
    case 'shell.execute.after':
      return { status: 'success', result: '' };
    default:
      return {};
  }
}

export function outputFromWire(hook: PluginHookName, wire: Wire): Wire {
  if (hook === 'tool.definition') return { ...wire, parameters: zodSchemaOf(wire.parameters as Wire) };
  if (hook !== 'shell.env') return wire;
  return {
    env: Object.fromEntries(
      Object.entries(wire.env as Wire).map(([name, value]) => [name, value ?? undefined]),
    ),
  };
}

/** `sent` is the output as the request had it, and `initial` the same in process. */
export function outputToWire(hook: PluginHookName, output: Wire, initial: Wire, sent: Wire): Wire {
  if (hook === 'tool.definition') {
    const { description, parameters } = output as HookOutput<typeof hook>;
    // A schema that no plugin replaced goes back as it came, since the way through Zod is lossy.
    const replaced = parameters !== initial.parameters;
    return {
      description,
      parameters: replaced
        ? z.toJSONSchema(parameters, { io: 'input', unrepresentable: 'any' })
        : sent.parameters,
    };
  }
  if (hook !== 'shell.env') return output;
  const { env } = output as HookOutput<typeof hook>;
  const values = new Map(Object.entries(env));
  return {
    env: Object.fromEntries(
      Object.keys({ ...(sent.env as Wire), ...env }).map((name) => [name, values.get(name) ?? null]),
    ),
  };
}

/** Zod cannot express every JSON Schema. The others become an object that accepts anything and prints as the original. */
function zodSchemaOf(schema: Wire): z.ZodType {
  const opaque = () => z.looseObject({}).meta({ ...schema, id: undefined });
  try {
    const converted = z.fromJSONSchema(schema);
    return converted instanceof z.ZodObject ? converted : opaque();
  } catch {
    return opaque();
  }
}
