/** A path from settings, with a leading `~` spelt out. */
export const withHome = (path: string, home: string) => path.replace(/^~(?=[/\\]|$)/, () => home);
