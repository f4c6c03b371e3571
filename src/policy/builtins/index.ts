import { COLLECTION_BUILTINS } from './collections.js';
import { REGEX_BUILTINS } from './regex.js';
import { sprintf } from './sprintf.js';
import { STRING_BUILTINS } from './strings.js';
import { TIME_BUILTINS } from './time.js';
import type { Builtins } from './values.js';

/** The built-ins that a compiled policy leaves to its host. A system test compares each with `opa eval`. */
export const BUILTINS: Builtins = {
  sprintf,
  ...STRING_BUILTINS,
  ...REGEX_BUILTINS,
  ...TIME_BUILTINS,
  ...COLLECTION_BUILTINS,
};
