import { compare, RegoObject, RegoSet, reject, type Builtins, type Value } from './values.js';

const same = (left: Value, right: Value | undefined) => right !== undefined && compare(left, right) === 0;
const holdsAll = (whole: Value[], parts: Value[]) =>
  parts.every((part) => whole.some((each) => same(part, each)));

/** `undefined` when the two are not collections of the same kind. */
function isSubset(whole: Value | undefined, part: Value | undefined): boolean | undefined {
  if (whole instanceof RegoSet && part instanceof RegoSet) return holdsAll(whole.members, part.members);
  if (Array.isArray(whole) && Array.isArray(part))
    return (
      part.length === 0 ||
      whole.some((_, start) => part.every((item, offset) => same(item, whole[start + offset])))
    );
  if (!(whole instanceof RegoObject && part instanceof RegoObject)) return undefined;
  return part.entries.every(([key, value]) => {
    const present = whole.entries.find(([other]) => same(key, other))?.[1];
    return same(value, present) || (isSubset(present, value) ?? false);
  });
}

/** OPA counts the array's items that are in the set, so a repeated item stands in for a missing one. */
function arrayHoldsSet(array: Value[], { members }: RegoSet): boolean {
  let unmatched = members.length;
  return array.some((item) => (unmatched -= holdsAll(members, [item]) ? 1 : 0) === 0);
}

export const COLLECTION_BUILTINS: Builtins = {
  'object.subset': (whole, part) =>
    Array.isArray(whole) && part instanceof RegoSet
      ? arrayHoldsSet(whole, part)
      : (isSubset(whole, part) ?? reject()),
};
