export type ShellType = 'bash' | 'zsh' | 'powershell';

/**
 * What a tool call asks for, in no host's spelling. Paths are as the agent wrote them: they may be
 * relative or start with `~`.
 */
export type Action = Reading & {
  /** Set when `tools.map` gave this reading: what the call is without it. A fleet's policy judges both. */
  unmapped?: Reading;
};

type Reading =
  | { tool: 'shell'; command: string; shellType?: ShellType; cwd?: string }
  | { tool: 'read'; paths: string[] }
  | { tool: 'write'; paths: string[] }
  | { tool: 'delete'; paths: string[] }
  /** Reads the contents of the files under `paths`, or of those that match the glob `include`. */
  | { tool: 'search'; paths: string[]; include?: string }
  /** Names files without reading them. */
  | { tool: 'list'; paths: string[] }
  /** A unified diff, or a patch in the `*** Begin Patch` format. */
  | { tool: 'patch'; patch: string }
  | { tool: 'fetch'; urls: string[] }
  | { tool: 'code'; language: 'javascript' | 'python'; code: string }
  | { tool: 'skill'; name: string; frontmatter?: Record<string, unknown> }
  | { tool: 'mcp'; server: string; name: string; args: unknown }
  /** A tool that we know only by name. */
  | { tool: 'other'; name: string }
  /** A shell, file or fetch call whose arguments are missing or of the wrong type. It is always refused. */
  | { tool: 'unreadable'; name: string; problem: string };

/** Translates one host's tool call, or gives `undefined` for a name that is not that host's. */
export type ToolTable = (name: string, args: unknown) => Action | undefined;
