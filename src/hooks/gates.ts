import type { HookOutput, PluginHookName } from './schemas.js';

export interface Refusal {
  message?: string;
  metadata?: Record<string, unknown>;
}

/** How a hook's output says no. */
export interface Gate<Output> {
  refusalIn(output: Output): Refusal | undefined;
  refuse(output: Output, refusal: Refusal): Output;
}

const denyField = <Output extends { deny?: Refusal }>(): Gate<Output> => ({
  refusalIn: (output) => output.deny,
  refuse: (output, deny) => ({ ...output, deny }),
});

const operationField: Gate<HookOutput<'skill.load.before'>> = {
  refusalIn: ({ operation, ...refusal }) => (operation === 'deny' ? refusal : undefined),
  refuse: (_output, refusal) => ({ operation: 'deny', ...refusal }),
};

/** The hooks that can refuse. */
export const GATES: { [Hook in PluginHookName]?: Gate<HookOutput<Hook>> } = {
  'skill.load.before': operationField,
  'skill.install.before': operationField,
  'tool.validate.before': denyField(),
  'shell.execute.before': denyField(),
  'tool.execute.before': denyField(),
  'permission.ask': {
    refusalIn: (output) => (output.decision === 'deny' ? {} : undefined),
    refuse: () => ({ decision: 'deny' }),
  },
};
