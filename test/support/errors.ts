/** What V8 says when code trips over a value that it never checked. */
const ACCIDENT =
  /Cannot (read|set|destructure|convert|mix|use 'in')|is not (a function|iterable|a constructor|defined)|Invalid (typed )?array length|Invalid string length|offset is out|allocation failed|Maximum call stack|Reduce of empty|Invalid index/i;

/** Whether an error is one of the library's own refusals. Names are compared, since Jest has realms of its own. */
export function isRefusal(error) {
  return ["TypeError", "RangeError"].includes(error?.name) && !ACCIDENT.test(error.message);
}

/** The call's result, or undefined if it was refused. Any other error is passed on. */
export function unlessRefused(call) {
  try {
    return call();
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
